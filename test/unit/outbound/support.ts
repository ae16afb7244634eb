import { isIP } from 'node:net';
import { onTestFinished } from 'vitest';
import { Outbound } from '../../../src/integrations/outbound.js';
import { startHttpProxy, startServer } from '../../support/loopback.js';

export const ALLOWED = '127.0.0.1';
export const FORBIDDEN = '127.0.0.2';

function stoppedAfterTest(server) {
  onTestFinished(() => server.stop());
  return server;
}

export const aServer = async (options) => stoppedAfterTest(await startServer(options));

export const anHttpProxy = async (...args) => stoppedAfterTest(await startHttpProxy(...args));

/** May reach `ALLOWED` only. `addressesOf(name)` takes the place of DNS. */
export function anOutbound({ addressesOf = () => [ALLOWED], ...options } = {}) {
  const outbound = new Outbound({
    allowedCidrs: [`${ALLOWED}/32`],
    allowsLoopback: false,
    env: {},
    resolve: async (host) =>
      addressesOf(host).map((address) => ({ address, family: isIP(address) })),
    ...options,
  });
  onTestFinished(() => outbound.close());
  return outbound;
}
