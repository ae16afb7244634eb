import { listen, type Doorbell } from '../store/doorbell.js';
import type { ChangeEventView } from './views/event.js';

/** A rollout writes many times a second, and one event for all of them says as much. */
const GATHER_MS = 200;

interface Listener {
  hear(events: ChangeEventView[]): void;
  /** The server is stopping. */
  end(): void;
}

/** Passes what Postgres announces on to this process's streams, over one connection. */
export class EventHub {
  private readonly listeners = new Set<Listener>();
  private readonly gathered = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private doorbell: Doorbell | undefined;
  private isClosed = false;

  constructor(private readonly databaseUrl: string) {}

  /** Returns the function that ends the subscription. */
  subscribe(listener: Listener): () => void {
    // A request that was under way at the stop must not open a connection that nobody closes.
    if (this.isClosed) {
      listener.end();
      return () => undefined;
    }
    // A ring without a subject follows each connect, before which anything may have changed.
    this.doorbell ??= listen(this.databaseUrl, 'events', (subject) =>
      this.gather(subject ?? 'all'),
    );
    this.listeners.add(listener);
    listener.hear([eventOf('all')]);
    return () => this.listeners.delete(listener);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const listener of this.listeners) listener.end();
    await this.doorbell?.close();
    clearTimeout(this.timer);
  }

  private gather(subject: string): void {
    this.gathered.add(subject);
    this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  private flush(): void {
    const events = [...this.gathered].map(eventOf);
    this.gathered.clear();
    this.timer = undefined;
    for (const listener of this.listeners) listener.hear(events);
  }
}

function eventOf(subject: string): ChangeEventView {
  const [kind, id = null] = subject.split('/');
  return { kind: kind as ChangeEventView['kind'], id };
}
