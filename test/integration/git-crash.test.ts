import pg from 'pg';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { offersOf } from '../support/configs.js';
import { aTemporaryFolder, descendantsOf, historyOfSync } from '../support/git-server.js';
import { LOOPBACK, startGitServer } from '../support/git-server.js';
import { aGitFleet, useRepository } from '../support/git.js';
import { payloadsOf, recordIfAsked } from '../support/histories.js';
import { uniqueName, useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { useTemporal } from '../support/temporal.js';
import { eventually, until } from '../support/until.js';

const repository = useRepository();
const temporary = aTemporaryFolder(repository);
const remote = await startGitServer(repository);
const temporal = useTemporal();
const stack = useStack({
  processes: ['api,gateway', 'worker'],
  settings: { gitops: { ...remote.settings, interval: '3650d' }, outbound: LOOPBACK },
  env: { TMPDIR: temporary.path },
});

afterAll(() => remote.stop());

// A sync links each fleet to its commit last, so by the second link both have a new version and a
// rollout. Held there, it has written all that and committed none of it.
const BARRIER = `
  CREATE FUNCTION hold_link() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    IF EXISTS (SELECT FROM git_links WHERE revision = NEW.revision AND fleet <> NEW.fleet) THEN
      PERFORM pg_advisory_xact_lock_shared(7, 7);
    END IF;
    RETURN NEW;
  END
  $$;
  CREATE TRIGGER hold_link BEFORE INSERT ON git_links FOR EACH ROW EXECUTE FUNCTION hold_link();
  SELECT pg_advisory_lock(7, 7)`;

const WAITERS = `
  SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;

async function holdSecondFleet() {
  const holder = new pg.Client({ connectionString: stack.databaseUrl });
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query(BARRIER);
  return {
    isReached: () => until(async () => (await stack.sql(WAITERS)).length > 0),
    release: () => holder.query('SELECT pg_advisory_unlock(7, 7)'),
  };
}

const requestSync = () => stack.api.post('/gitops/actions/sync', {});

async function countsOf(fleet) {
  const versions = await stack.api.get(`${fleet.path}/configs/main/versions`);
  return { versions: versions.items.length, rollouts: (await fleet.rollouts()).length };
}

async function expectUntouched(fleet) {
  expect(await countsOf(fleet)).toEqual({ versions: 1, rollouts: 0 });
  expect((await fleet.get()).git).toMatchObject({ orphaned: false });
  expect(fleet.agents.map(offersOf)).toEqual([['old']]);
}

async function expectAppliedOnce(fleets, revision) {
  await eventually(async () => {
    expect(await stack.api.get('/gitops')).toMatchObject({ state: 'ok', revision });
  });
  for (const fleet of fleets) {
    await (await fleet.latestRollout()).reaches('completed');
    expect(await countsOf(fleet)).toEqual({ versions: 2, rollouts: 1 });
    expect(fleet.agents.map(offersOf)).toEqual([['old', 'new']]);
  }
  const syncs = await auditEvents(stack, { action: 'gitops.sync' });
  expect(syncs.filter(({ after }) => after?.revision === revision)).toHaveLength(1);
}

test('a worker that is killed in a fetch leaves the commit to its restart', async () => {
  const worker = stack.server('worker');
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  fleet.write({ main: 'new' });
  const revision = repository.commit();
  const hold = remote.holdNextFetch();
  const request = requestSync();
  await hold.isReached;
  const gits = descendantsOf(worker.pid);
  expect(gits).not.toEqual([]);

  await worker.kill();
  hold.release();
  await until(() => gits.every((git) => !git.isRunning()));

  await expectUntouched(fleet);
  await worker.start();
  await historyOfSync(temporal, stack, await request);
  await expectAppliedOnce([fleet], revision);
});

test('a worker that is killed between two fleets has changed neither', async () => {
  const worker = stack.server('worker');
  const fleets = [
    await aGitFleet(stack, repository, { agents: 1 }),
    await aGitFleet(stack, repository, { agents: 1 }),
  ];
  for (const fleet of fleets) fleet.write({ main: 'new' });
  const revision = repository.commit();
  const hold = await holdSecondFleet();
  const request = requestSync();
  await hold.isReached();

  await worker.kill();
  await hold.release();
  // It has this lock until its transaction is over.
  await stack.sql('SELECT FROM git_sync FOR UPDATE');

  for (const fleet of fleets) await expectUntouched(fleet);
  await worker.start();
  await historyOfSync(temporal, stack, await request);
  await expectAppliedOnce(fleets, revision);
});

test("one worker's slow fetch does not put an older commit back over a newer one", async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  fleet.write({ main: 'stale' });
  repository.commit();
  const hold = remote.holdNextFetch();
  const slow = requestSync();
  await hold.isReached;
  fleet.write({ main: 'new' });
  const revision = repository.commit();

  const second = await stack.addServer('worker');
  onTestFinished(() => second.kill());
  // Either worker may take a sync, and the first would put it in line behind its fetch.
  await until(async () => {
    if ((await stack.api.get('/gitops')).revision === revision) return true;
    const options = { taskQueue: stack.taskQueue, workflowId: uniqueName('sync') };
    await temporal.client.workflow.start('gitSyncWorkflow', options);
  });
  hold.release();

  const history = await historyOfSync(temporal, stack, await slow);
  expect(payloadsOf(history)).toContain('overtaken');
  await expectAppliedOnce([fleet], revision);
  await recordIfAsked('git-sync-overtaken', history);
});
