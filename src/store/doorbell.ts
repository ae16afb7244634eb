import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { watchConnection } from './watchdog.js';

export const CHANNELS = {
  changes: 'tidegate_changes',
  outbox: 'tidegate_outbox',
  /** Rung by triggers, with the subject of the change. */
  events: 'tidegate_events',
} as const;

const REDIAL_MS = 500;
/** Only a query shows that a quiet connection is dead. */
const PING_EVERY_MS = 5000;

export interface Doorbell {
  close(): Promise<void>;
}

/**
 * Calls `ring` on each notification and after each connect. Rings get lost, so a listener reads
 * what happened from the tables, and also looks there on a timer.
 */
export function listen(
  url: string,
  channel: keyof typeof CHANNELS,
  ring: (subject?: string) => void,
): Doorbell {
  let client: pg.Client;
  let redial: NodeJS.Timeout | undefined;
  let closed = false;

  function dial(): void {
    const current = new pg.Client({
      connectionString: url,
      application_name: 'tidegate',
      connectionTimeoutMillis: 5000,
      keepAlive: true,
    });
    const hangUp = (): void => {
      if (closed || redial || client !== current) return;
      redial = setTimeout(dialAgain, REDIAL_MS);
      void current.end().catch(() => undefined);
    };
    client = current;
    redial = undefined;
    current.on('notification', ({ payload }) => ring(payload));
    current.on('error', hangUp).on('end', hangUp);
    current
      .connect()
      .then(() => watchConnection(current, url))
      .then(() => current.query(`LISTEN ${CHANNELS[channel]}`))
      .then(() => ring())
      .then(() => pingUntilItFails(current))
      .catch(hangUp);
  }

  /** Making a client reads the files that the URL names, which can be gone for a while. */
  function dialAgain(): void {
    try {
      dial();
    } catch {
      redial = setTimeout(dialAgain, REDIAL_MS);
    }
  }

  dial();
  return {
    async close() {
      closed = true;
      clearTimeout(redial);
      await client.end().catch(() => undefined);
    },
  };
}

async function pingUntilItFails(client: pg.Client): Promise<never> {
  for (;;) {
    await delay(PING_EVERY_MS, undefined, { ref: false });
    await client.query('SELECT');
  }
}
