import { Trouble, type Logger } from './logger.js';

const RETRY_MS = 500;

/** Runs a task one pass at a time. Requests that arrive during a pass share the next one. */
export class Pump {
  private readonly trouble: Trouble;
  private current: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  /** `name` completes "Cannot …" in the log. */
  constructor(
    name: string,
    log: Logger,
    private readonly pass: () => Promise<void>,
  ) {
    this.trouble = new Trouble(log, name);
  }

  /** Settles as a pass does that starts after this call. */
  run(): Promise<void> {
    this.next ??= this.current.then(() => {
      this.next = undefined;
      const pass = this.stopped ? Promise.resolve() : this.pass();
      this.current = pass.then(
        () => this.trouble.clear(),
        (error) => {
          this.trouble.report(error);
          this.runIn(RETRY_MS);
        },
      );
      return pass;
    });
    return this.next;
  }

  /** Asks for a pass without waiting for it. A failed pass is repeated until one succeeds. */
  kick(): void {
    this.run().catch(() => undefined);
  }

  /** Does nothing if a timer is already set. */
  runIn(millis: number): void {
    if (this.timer || this.stopped) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.kick();
    }, millis);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.current;
  }
}
