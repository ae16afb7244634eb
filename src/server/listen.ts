import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { conflict, messageOf } from '../domain/errors.js';

/** Returns the port, which the system chooses when `port` is 0. */
export async function listenOn(
  server: Server,
  { host, port }: { host: string; port: number },
  flag: '--port' | '--opamp-port',
): Promise<number> {
  try {
    // A deep backlog, since a whole fleet can dial at once.
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (error) {
    throw conflict(
      'cannot_listen',
      `Cannot listen on ${host}:${port} (${messageOf(error)}).`,
      `Stop whatever uses it, or choose another with ${flag} or --host.`,
    );
  }
  return (server.address() as AddressInfo).port;
}

export function closeServer(server: Server): Promise<void> {
  return new Promise((resolve) => {
    const impatience = setTimeout(() => server.closeAllConnections(), 2000);
    server.close(() => {
      clearTimeout(impatience);
      resolve();
    });
  });
}

export function isEveryAddress(host: string): boolean {
  return host === '0.0.0.0' || host === '::';
}

/** How a client on this machine reaches a server that listens on `host`. */
export function authorityOf(host: string, port: number): string {
  const reachable = isEveryAddress(host) ? '127.0.0.1' : host;
  return reachable.includes(':') ? `[${reachable}]:${port}` : `${reachable}:${port}`;
}
