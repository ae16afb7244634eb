import { destination, pino, type Logger } from 'pino';
import { messageOf } from '../domain/errors.js';

export type { Logger };

export function createLogger(level: string): Logger {
  return pino({ level, serializers: { err: describeError } }, destination({ fd: 2, sync: true }));
}

/** Only these fields: a failed query carries its parameters, which can be configs or tokens. */
function describeError(error: unknown): object {
  return { message: messageOf(error), stack: error instanceof Error ? error.stack : undefined };
}

/** Logs when a repeating task starts to fail and when it recovers, not each failure between. */
export class Trouble {
  private message: string | undefined;

  constructor(
    private readonly log: Logger,
    private readonly task: string,
  ) {}

  report(error: unknown): void {
    const message = messageOf(error);
    if (message !== this.message) this.log.warn(`Cannot ${this.task}, retrying: ${message}`);
    this.message = message;
  }

  clear(): void {
    if (this.message !== undefined) this.log.warn(`Can ${this.task} again.`);
    this.message = undefined;
  }
}
