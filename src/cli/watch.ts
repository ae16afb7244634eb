import { setTimeout as delay } from 'node:timers/promises';
import { Refusal, Unreachable } from './errors.js';
import { oneLine } from './printable.js';
import { say } from './say.js';

const POLL_MS = 400;
const QUIET_MS = 2000;
const CLEAR_LINE = '\r\x1b[K';

/** One line that says where things stand: redrawn on a terminal, and now and then in a log. */
export class StatusLine {
  private readonly isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private isDrawn = false;
  private logged = { topic: '', text: '', at: 0 };

  /** A log gets each new `topic` at once, and news on the same topic only every few seconds. */
  show(topic: string, text: string): void {
    if (this.isLive) {
      // A line that wraps could not be drawn over.
      const width = (process.stderr.columns || 80) - 1;
      process.stderr.write(CLEAR_LINE + `… ${oneLine(text)}`.slice(0, width));
      this.isDrawn = true;
      return;
    }
    const isDue = text !== this.logged.text && performance.now() - this.logged.at >= QUIET_MS;
    if (topic === this.logged.topic && !isDue) return;
    say.step(text);
    this.logged = { topic, text, at: performance.now() };
  }

  /** Call before any other output. */
  clear(): void {
    if (this.isDrawn) process.stderr.write(CLEAR_LINE);
    this.isDrawn = false;
  }
}

/** Repeats `look` until it answers true, also through a server's restart. False on timeout. */
export async function watch(
  status: StatusLine,
  timeout: AbortSignal,
  look: () => Promise<boolean>,
): Promise<boolean> {
  let isAway = false;
  try {
    while (!timeout.aborted) {
      const startedAt = performance.now();
      try {
        if (await look()) return true;
        isAway = false;
      } catch (error) {
        if (timeout.aborted) break;
        if (!isPassing(error)) throw error;
        status.clear();
        if (!isAway) say.warn(`${error.message} Still waiting.`);
        isAway = true;
      }
      // The slower the server answers, the less often we ask.
      const pauseMs = Math.max(POLL_MS, Math.min(performance.now() - startedAt, 5000));
      await delay(pauseMs, undefined, { signal: timeout }).catch(() => {});
    }
    return false;
  } finally {
    status.clear();
  }
}

function isPassing(error: unknown): error is Error {
  if (error instanceof Refusal) return error.problem.status >= 500 || error.problem.status === 429;
  return error instanceof Unreachable;
}
