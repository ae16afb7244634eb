import { z } from 'zod';

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;
type Day = (typeof DAYS)[number];

const timeSchema = z
  .string()
  .regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, "Write a time of day as HH:MM, such as '22:00'.");

export const windowSchema = z.strictObject({
  days: z.array(z.enum(DAYS)).min(1).optional().describe('The days on which it opens.'),
  from: timeSchema,
  to: timeSchema.describe('At or before `from`, this is on the next day.'),
  zone: z
    .string()
    .refine(isTimeZone, 'Name an IANA time zone, such as Europe/Berlin or UTC.')
    .optional(),
});

export type ChangeWindow = z.infer<typeof windowSchema>;

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en-US', { timeZone });
    return true;
  } catch {
    return false;
  }
}

/** No windows means no limit. */
export function isOpen(windows: ChangeWindow[], now: Date): boolean {
  return windows.length === 0 || windows.some((window) => contains(window, now));
}

export function describeWindows(windows: ChangeWindow[]): string {
  const describe = ({ days, from, to, zone = 'UTC' }: ChangeWindow): string =>
    `${days?.join(', ') ?? 'daily'} ${from} to ${to} ${zone}`;
  return windows.map(describe).join('; ');
}

function contains({ days = [...DAYS], from, to, zone = 'UTC' }: ChangeWindow, now: Date): boolean {
  const { day, time } = wallClock(now, zone);
  if (from < to) return days.includes(day) && time >= from && time < to;
  const yesterday = DAYS.at(DAYS.indexOf(day) - 1) as Day;
  return (days.includes(day) && time >= from) || (days.includes(yesterday) && time < to);
}

function wallClock(now: Date, timeZone: string): { day: Day; time: string } {
  const parts = new Intl.DateTimeFormat('en-US', {
    timeZone,
    weekday: 'short',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  }).formatToParts(now);
  const part = (type: string): string => parts.find((item) => item.type === type)?.value ?? '';
  return { day: part('weekday').toLowerCase() as Day, time: `${part('hour')}:${part('minute')}` };
}
