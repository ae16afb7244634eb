import { useEffect, useState, type ReactNode } from 'react';

const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });
const BRIEF = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

const UNITS = [
  ['year', 365 * 86_400_000],
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** Says how long ago, unless it is to be exact. Its tooltip has the time and the zone. */
export function Time({ at, isExact }: { at: string; isExact?: boolean }): ReactNode {
  const now = useNow(30_000);
  const date = new Date(at);
  return (
    <time dateTime={at} title={EXACT.format(date)}>
      {isExact ? BRIEF.format(date) : relative(date.getTime() - now)}
    </time>
  );
}

function relative(ms: number): string {
  const unit = UNITS.find(([, length]) => Math.abs(ms) >= length);
  return unit ? RELATIVE.format(Math.round(ms / unit[1]), unit[0]) : 'just now';
}
