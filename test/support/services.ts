import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '../../src/dev/embedded/postgres.js';
import { startTemporal } from '../../src/dev/embedded/temporal.js';

/** Real servers in a directory of their own. `restart` brings one back after it was killed. */
export async function startServices({ env = process.env, disposable = false } = {}) {
  const dataDir = await mkdtemp(join(tmpdir(), 'tidegate-test-'));
  const options = { dataDir, env, disposable, ui: false };
  const [postgres, temporal] = await Promise.all([startPostgres(options), startTemporal(options)]);
  const services = {
    postgres,
    temporal,
    postgresUrl: postgres.url,
    temporalAddress: temporal.address,
    async kill(name) {
      process.kill(services[name].pid, 'SIGKILL');
      await services[name].exited;
    },
    async restart(name) {
      const start = name === 'postgres' ? startPostgres : startTemporal;
      const address = name === 'postgres' ? postgres.url : `grpc://${temporal.address}`;
      services[name] = await start({ ...options, port: Number(new URL(address).port) });
    },
    async stop() {
      await Promise.all([services.postgres.stop(), services.temporal.stop()]);
      await rm(dataDir, { recursive: true, force: true });
    },
  };
  return services;
}

/**
 * For tests that kill servers, which must then not be the ones that the environment names, and for
 * benchmarks. They wait for the disk as those of `tidegate dev` do.
 */
export function startPrivateServices() {
  const { DATABASE_URL, TEMPORAL_ADDRESS, ...env } = process.env;
  return startServices({ env });
}
