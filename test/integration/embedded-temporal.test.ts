import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { expect, onTestFinished, test } from 'vitest';
import { listProcesses, signal } from '../../src/system/processes.js';
import { startTemporal } from '../../src/dev/embedded/temporal.js';
import { aFolder, aProcessUsing, orphanServersOf, stillRunning } from '../unit/embedded/support.js';

// Nothing listens on this port, so no test can reach Temporal's real download site.
const offline = { TEMPORAL_ADDRESS: '', TIDEGATE_TEMPORAL_DOWNLOAD_URL: 'http://127.0.0.1:2' };

async function start(options) {
  const temporal = await startTemporal({ env: { ...process.env, ...offline }, ...options });
  onTestFinished(() => temporal.stop());
  return temporal;
}

async function withClient(address, use) {
  const connection = await Connection.connect({ address });
  try {
    return await use(new Client({ connection }));
  } finally {
    await connection.close();
  }
}

test('a workflow started the moment the server is ready survives kill -9', async () => {
  const dataDir = aFolder();
  const first = await start({ dataDir });
  const searchAttributes = { TidegateFleet: ['edge'], TidegatePhase: ['canary'] };
  await withClient(first.address, ({ workflow }) =>
    workflow.start('rollout', { workflowId: 'rollout/1', taskQueue: 'idle', searchAttributes }),
  );
  expect((await fetch(first.uiUrl)).status).toBe(200);

  signal(first.pid, 'SIGKILL');
  const second = await start({ dataDir, port: Number(first.address.split(':')[1]), ui: false });

  expect(second).toMatchObject({ address: first.address, uiUrl: null });
  expect(
    await withClient(second.address, ({ workflow }) => workflow.getHandle('rollout/1').describe()),
  ).toMatchObject({ status: { name: 'RUNNING' }, searchAttributes });

  const outside = await start({ dataDir, env: { ...offline, TEMPORAL_ADDRESS: second.address } });
  expect(outside).toMatchObject({ address: second.address, pid: null, uiUrl: null });
  expect(outside.source).toMatch(/^Temporal 1\.\d+\S* at TEMPORAL_ADDRESS$/);
});

test('commits go to a write-ahead log, and wait for the disk', async () => {
  const dataDir = aFolder();
  const temporal = await start({ dataDir, ui: false });

  expect(existsSync(join(dataDir, 'temporal', 'temporal.db-wal'))).toBe(true);
  const { command } = (await listProcesses()).find(({ pid }) => pid === temporal.pid);
  expect(command).toContain('synchronous=FULL');
});

test('neither an interrupted first start nor a leftover server is in the way', async () => {
  const dataDir = aFolder();
  mkdirSync(join(dataDir, 'temporal'));
  writeFileSync(join(dataDir, 'temporal', 'first-start-unfinished'), '');
  writeFileSync(join(dataDir, 'temporal', 'temporal.db'), 'half a schema');
  const parent = aProcessUsing(
    'temporal',
    `const env = { ...process.env, ...${JSON.stringify(offline)} };
     const server = await subject.startTemporal({ dataDir: ${JSON.stringify(dataDir)}, env });
     console.log(JSON.stringify(server))`,
  );
  const leftover = JSON.parse(await parent.nextLine());
  await orphanServersOf(parent);

  const said = [];
  const temporal = await start({ dataDir, say: (line) => said.push(line) });

  expect(said).toContain(
    `stopping the Temporal that an earlier run left behind (pid ${leftover.pid})`,
  );
  expect(temporal).toMatchObject({ address: leftover.address, uiUrl: leftover.uiUrl });
  await temporal.stop();
  expect(await stillRunning([leftover.pid, temporal.pid])).toEqual([]);
});
