import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { conflict, DomainError } from '../../domain/errors.js';
import { readIfPresent, writePrivate } from '../../system/files.js';
import { pollUntil } from './poll.js';
import { LOOPBACK } from './service.js';

// Below the range that systems give to outgoing connections. A port from that range can be taken
// by any client while its server is down, and then the server cannot come back on it.
const FIRST_PORT = 12_000;
const LAST_PORT = 29_999;

const MAX_PICKS = 1000;
const MAX_STARTS = 5;
const RELEASE_TIMEOUT_MS = 2000;

const handedOut = new Set<number>();

/** A loopback port that is free now, and that this process has not been given before. */
export async function freePort(): Promise<number> {
  for (let pick = 0; pick < MAX_PICKS; pick++) {
    const port = randomInt(FIRST_PORT, LAST_PORT + 1);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await isFree(port)) return port;
  }
  throw conflict(
    'no_free_port',
    `No port from ${FIRST_PORT} to ${LAST_PORT} could be opened on ${LOOPBACK}.`,
    'Check that the loopback interface is up and that programs may listen on it.',
  );
}

/** Gives the port for one role of a server: the fixed one, else the last used, else a free one. */
export type PortChooser = (role: string, fixed?: number) => Promise<number>;

/** Starts a server on ports that `home` remembers, and again if one was lost to a race. */
export async function startOnPorts<Server>(
  home: string,
  start: (choosePort: PortChooser) => Promise<Server>,
): Promise<Server> {
  for (let attempt = 1; ; attempt++) {
    const chosen = new Set<number>();
    try {
      return await start(async (role, fixed) => {
        const file = join(home, `${role}.port`);
        const port = fixed ? await whenFree(fixed) : await lastUsedOrFree(file, chosen);
        chosen.add(port);
        await writePrivate(file, `${port}\n`);
        return port;
      });
    } catch (error) {
      const lostRace = error instanceof DomainError && error.code === 'port_lost';
      if (!lostRace || attempt === MAX_STARTS) throw error;
    }
  }
}

async function whenFree(port: number): Promise<number> {
  // A server that was killed a moment ago may not have let go yet.
  if (await pollUntil(() => isFree(port), RELEASE_TIMEOUT_MS)) return port;
  throw conflict(
    'port_in_use',
    `Port ${port} on ${LOOPBACK} is in use, or not open to this user.`,
    'Stop the program that listens there, or choose another port.',
  );
}

async function lastUsedOrFree(file: string, chosen: Set<number>): Promise<number> {
  const last = Number(await readIfPresent(file).catch(() => null));
  const isUsable = Number.isInteger(last) && last > 0 && last <= 65_535 && !chosen.has(last);
  return isUsable && (await isFree(last)) ? last : freePort();
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    // A client that is waiting for its server to return must not keep the probe open.
    const probe = createServer((socket) => socket.destroy());
    probe.once('error', () => resolve(false));
    probe.listen({ port, host: LOOPBACK, exclusive: true }, () => probe.close(() => resolve(true)));
  });
}
