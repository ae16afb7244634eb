import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { freePort } from '../../../src/dev/embedded/ports.js';
import { startPostgres } from '../../../src/dev/embedded/postgres.js';
import { startTemporal } from '../../../src/dev/embedded/temporal.js';
import { aFolder, occupy } from './support.js';

test.each([
  ['DATABASE_URL', startPostgres, 'postgres://user:hunter2@127.0.0.1'],
  ['TEMPORAL_ADDRESS', startTemporal, '127.0.0.1'],
])('a %s that does not answer is an error, and nothing starts', async (variable, start, host) => {
  const dataDir = aFolder();
  const port = await freePort();
  await occupy(port);

  const error = await start({ dataDir, env: { [variable]: `${host}:${port}` } }).catch((e) => e);

  expect(error.code).toBe('outside_service_unavailable');
  expect(error.message).toContain(`correct ${variable}, or unset it`);
  expect(error.message).not.toContain('hunter2');
  expect(readdirSync(dataDir)).toEqual([]);
});
