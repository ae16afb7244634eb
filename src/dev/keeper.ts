import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../domain/errors.js';
import type { EmbeddedService } from './embedded/service.js';
import type { Reporter } from './reporter.js';

export type Service = Omit<EmbeddedService, 'source'>;

interface Duty {
  name: string;
  /** Starts it again, on the ports that it had. */
  restart: () => Promise<Service>;
  onRestarted: () => Promise<void>;
  say: Reporter;
}

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 2000;

/** Starts a server again whenever it ends, until it is told to stop. */
export class Keeper {
  private readonly stopping = new AbortController();
  private revival: Promise<void> = Promise.resolve();

  constructor(
    public current: Service,
    private readonly duty: Duty,
  ) {
    this.watch();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.revival;
    await this.current.stop();
  }

  private watch(): void {
    void this.current.exited.then(() => {
      if (!this.stopping.signal.aborted) this.revival = this.revive();
    });
  }

  private async revive(): Promise<void> {
    const { name, say, onRestarted } = this.duty;
    say.warn(`${name} (pid ${this.current.pid}) ended; starting it again`);
    const successor = await this.startSuccessor();
    if (!successor) return;
    this.current = successor;
    await onRestarted().catch((error) => say.warn(messageOf(error)));
    say.done(`${name} runs again (pid ${successor.pid})`);
    this.watch();
  }

  private async startSuccessor(): Promise<Service | undefined> {
    const { name, say, restart } = this.duty;
    const { signal } = this.stopping;
    let lastCause = '';
    for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(2 * delayMs, LONGEST_DELAY_MS)) {
      await delay(delayMs, undefined, { signal }).catch(() => {});
      if (signal.aborted) return undefined;
      try {
        // A killed server can leave processes of its own behind.
        await this.current.stop();
        return await restart();
      } catch (error) {
        const cause = messageOf(error);
        if (cause !== lastCause) say.warn(`cannot start ${name} yet, retrying: ${cause}`);
        lastCause = cause;
      }
    }
  }
}
