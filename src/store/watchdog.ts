import type { Socket } from 'node:net';
import { setImmediate as afterPendingReads } from 'node:timers/promises';
import pLimit from 'p-limit';
import pg from 'pg';

/** After this long without an answer, Postgres is asked whether it is working on one. */
const QUIET_MS = 3000;
/** For a query that runs, or that nobody can be asked about. */
const LONGEST_SILENCE_MS = 120_000;
/** For the first query, by which a connection learns which backend is its own. */
const LONGEST_FIRST_SILENCE_MS = 9000;
const INQUIRY_TIMEOUT_MS = 5000;

/** Pids recur, and a pooler makes up the one that it tells the driver. */
const BACKEND = `pid || '/' || extract(epoch FROM backend_start)`;

/** A lock that many wait for must not double the number of connections. */
const oneAtATime = pLimit(1);

/**
 * Ends a connection that has gone silent, as after a failover or behind a firewall that has
 * forgotten it. The driver's own timeout only fails the query, and the pool then hands the same
 * dead connection out again.
 */
export async function watchConnection(client: pg.Client, url: string): Promise<void> {
  const socket = client.connection.stream as Socket;
  const isWaiting = (): boolean => 'readyForQuery' in client && !client.readyForQuery;
  const own: { backend?: string } = {};
  let silence = { bytesRead: -1, since: 0 };

  async function onQuiet(): Promise<void> {
    // A process that was frozen runs its timers before it reads what has arrived.
    const { bytesRead } = socket;
    await afterPendingReads();
    if (socket.writableEnded) return void socket.destroy();
    const isSilent = (): boolean =>
      !socket.destroyed && socket.bytesRead === bytesRead && isWaiting();
    if (!isSilent()) return;

    if (silence.bytesRead !== bytesRead) silence = { bytesRead, since: performance.now() };
    const silentMs = QUIET_MS + performance.now() - silence.since;
    const { backend } = own;
    const isOverdue = silentMs >= (backend ? LONGEST_SILENCE_MS : LONGEST_FIRST_SILENCE_MS);
    const isLost = (id: string): Promise<boolean> =>
      oneAtATime(endIfLost, url, id, isSilent).catch(() => false);
    if (isOverdue || (backend && (await isLost(backend))))
      socket.destroy(new Error('Connection terminated: Postgres does not answer on it.'));
    else socket.setTimeout(QUIET_MS);
  }

  socket.setTimeout(QUIET_MS).on('timeout', () => void onQuiet());
  const { rows } = await client.query<{ backend: string }>(
    `SELECT ${BACKEND} AS backend FROM pg_stat_get_activity(pg_backend_pid())`,
  );
  own.backend = rows[0]?.backend;
}

/**
 * A backend that is gone or idle will never answer. Ending an idle one frees its locks. Rejects if
 * Postgres cannot be asked.
 */
async function endIfLost(url: string, backend: string, isSilent: () => boolean): Promise<boolean> {
  if (!isSilent()) return false;
  const inquirer = new pg.Client({
    connectionString: url,
    application_name: 'tidegate',
    connectionTimeoutMillis: INQUIRY_TIMEOUT_MS,
    query_timeout: INQUIRY_TIMEOUT_MS,
  });
  // A lost connection also fails the query in flight.
  inquirer.on('error', () => undefined);
  const itsRow = `FROM pg_stat_activity WHERE ${BACKEND} = $1`;
  try {
    await inquirer.connect();
    const { rows } = await inquirer.query<{ busy: boolean }>(
      `SELECT state NOT LIKE 'idle%' OR state_change > now() - interval '2 s' AS busy ${itsRow}`,
      [backend],
    );
    if (rows[0]?.busy || !isSilent()) return false;
    await inquirer.query(`SELECT pg_terminate_backend(pid) ${itsRow}`, [backend]);
    return true;
  } finally {
    void inquirer.end();
  }
}
