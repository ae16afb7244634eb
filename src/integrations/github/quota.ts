import { retryAfterMs, untilMs } from '../answers.js';

const ANONYMOUS_LIMIT = 60;
const SHORTEST_WAIT_MS = 1000;
/** What GitHub asks for when it names no time. */
const USUAL_WAIT_MS = 60_000;
/** Its windows last an hour, so a longer wait is a mistake. */
const LONGEST_WAIT_MS = 2 * 60 * 60 * 1000;

/** What GitHub's answers have said of its rate limits. */
export class Quota {
  /** Set once it wants no more requests for a time. */
  backOffMs: number | undefined;
  /** It turned the last request down for that reason. */
  isRefused = false;
  /** Half of the limit is gone, which all who share our address have between them. */
  isShort = false;

  observe(status: number, header: (name: string) => string | null, body: Buffer): void {
    const number = (name: string): number => Number(header(`x-ratelimit-${name}`) ?? NaN);
    const remaining = number('remaining');
    this.isShort ||= number('limit') <= ANONYMOUS_LIMIT && remaining < ANONYMOUS_LIMIT / 2;

    const askedMs = status >= 400 ? retryAfterMs(header) : undefined;
    const saysSo = remaining === 0 || askedMs !== undefined;
    this.isRefused =
      status === 429 ||
      (status === 403 && (saysSo || /rate limit/i.test(body.toString('utf8', 0, 1000))));
    if (!this.isRefused && !saysSo) return;

    const isSpent = remaining === 0 || (status === 429 && Number.isNaN(remaining));
    const resetMs = isSpent ? untilMs(number('reset') * 1000, header) : undefined;
    const named = [askedMs, resetMs].filter((waitMs) => waitMs !== undefined);
    const waitMs = named.length > 0 ? Math.max(...named) : USUAL_WAIT_MS;
    this.backOffMs = Math.min(Math.max(waitMs, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
  }
}
