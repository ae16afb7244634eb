import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { startServer } from '../support/loopback.js';
import { startUpdater } from '../support/updater.js';
import { aFolder } from '../unit/embedded/support.js';
import { aHost } from './host.js';

/** A host as `aHost` gives it, on its own copy of the collector, which an updater may replace. */
export async function aHostWithUpdater(binaries) {
  const folder = aFolder();
  const binary = join(folder, 'otelcol');
  const storage = join(folder, 'storage');
  copyFileSync(binaries.collector, binary);
  const host = await aHost({ ...binaries, collector: binary });
  let started;
  let restarting;

  // The supervisor is this process's child, so the restart command asks this process.
  const serviceManager = await startServer({
    async answer() {
      restarting = host.stop().then(() => host.start(started.snippet, started.localConfig));
      await restarting;
      return 200;
    },
  });
  onTestFinished(async () => {
    await serviceManager.stop();
    await restarting;
  });
  const request = `fetch("${serviceManager.origin}").then(({ ok }) => process.exit(ok ? 0 : 1))`;

  return {
    ...host,
    binary,

    start(snippet, localConfig) {
      started = { snippet: snippet.replace(/(?<=directory: )\S+/, storage), localConfig };
      return host.start(started.snippet, localConfig);
    },

    /** After `start`. It uses the snippet's server and token, unless `flags` name others. */
    startUpdater(flags = {}) {
      const { endpoint, headers } = parse(started.snippet).server;
      return startUpdater(folder, {
        server: endpoint,
        token: headers.Authorization.replace('Bearer ', ''),
        binary,
        'supervisor-storage': storage,
        'restart-command': `'${process.execPath}' -e '${request}'`,
        settle: '1s',
        heartbeat: '300ms',
        ...flags,
      });
    },
  };
}
