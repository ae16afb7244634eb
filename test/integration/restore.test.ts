import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { startTemporal } from '../../src/dev/embedded/temporal.js';
import { connectTemporal } from '../../src/server/temporal.js';
import { offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { proposalHandle } from '../support/proposals.js';
import { inRing, ring, successesByWave } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { aFolder } from '../unit/embedded/support.js';

const MANUAL = readFileSync(new URL('../../docs/backup.md', import.meta.url), 'utf8');

const stack = useStack();

/** Runs the manual's own commands under this heading, with the tools of the server's version. */
async function follow(heading, folder, DATABASE_URL) {
  const [, commands] = /```sh\n(.*?)```/s.exec(MANUAL.split(`## ${heading}\n`)[1]);
  const [{ setting: tools }] = await stack.sql(
    `SELECT setting FROM pg_config WHERE name = 'BINDIR'`,
  );
  const PATH = existsSync(join(tools, 'pg_dump'))
    ? `${tools}:${process.env.PATH}`
    : process.env.PATH;
  const options = { cwd: folder, env: { ...process.env, PATH, DATABASE_URL } };
  await promisify(execFile)('sh', ['-ec', commands], options);
}

async function anEmptyDatabase() {
  const name = `${stack.taskQueue}_restored`;
  await stack.sql(`CREATE DATABASE ${name}`);
  onTestFinished(() => stack.sql(`DROP DATABASE ${name} WITH (FORCE)`));
  return Object.assign(new URL(stack.databaseUrl), { pathname: name }).href;
}

async function anEmptyTemporal() {
  const { TEMPORAL_ADDRESS, ...env } = process.env;
  const temporal = await startTemporal({ dataDir: aFolder(), env, disposable: true, ui: false });
  const client = connectTemporal({ temporal: { address: temporal.address, namespace: 'default' } });
  onTestFinished(async () => {
    await client.connection.close();
    await temporal.stop();
  });
  return { address: temporal.address, client };
}

async function waitingForApproval() {
  const fleet = await aFleet(stack, { agents: [inRing('a'), {}], running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');
  return { fleet, rollout };
}

test('from a dump and an empty Temporal, all that waited goes on', async () => {
  const folder = aFolder();
  const [waiting, overtaken] = await Promise.all([waitingForApproval(), waitingForApproval()]);
  const reviewer = await stack.user('admin');
  const from = await aFleet(stack, { agents: 1, running: 'old' });
  const to = await aFleet(stack, { running: 'moved' });
  await stack.api.patch(from.path, { approval: { membership: true } });
  const move = { operation: 'move', fleet: from.name, to: to.name, configPolicy: 'deploy' };
  const agents = from.agents.map(({ id }) => id);
  const proposal = proposalHandle(
    stack.api,
    await stack.api.post('/proposals', { ...move, agents }),
  );
  await proposal.reaches('waiting_approval');
  const redeployed = await aFleet(stack, { agents: 1, running: 'old' });

  await follow('Back up', folder, stack.databaseUrl);

  // The agents get ahead of the dump.
  await overtaken.rollout.act('approve', { wave: 2 });
  await overtaken.rollout.reaches('completed');
  await redeployed.deploy('lost');
  const newcomer = await redeployed.addAgent();
  await redeployed.hasStats({ inSync: 2 });
  const [{ lastAttempt }] = await stack.sql(`SELECT nextval('attempts') AS "lastAttempt"`);

  const server = stack.server('api');
  await server.kill();
  const [databaseUrl, temporal] = await Promise.all([anEmptyDatabase(), anEmptyTemporal()]);
  await follow('Restore', folder, databaseUrl);
  Object.assign(stack.env, { DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporal.address });
  onTestFinished(() => server.kill());
  await server.start();

  await eventually(async () => {
    const { schedule, workflow } = temporal.client;
    for (const name of ['upkeep', 'retention']) {
      await schedule.getHandle(`${name}/${stack.taskQueue}`).describe();
    }
    for (const id of [`rollout/${waiting.rollout.id}`, `proposal/${proposal.id}`]) {
      expect((await workflow.getHandle(id).describe()).status.name).toBe('RUNNING');
    }
  });

  // What was decided after the dump is undone, and can be decided again.
  await eventually(() => {
    expect(offersOf(overtaken.fleet.agents[1])).toEqual(['old', 'new', 'old']);
    expect(offersOf(redeployed.agents[0])).toEqual(['old', 'lost', 'old']);
    expect(offersOf(newcomer)).toEqual(['lost', 'old']);
  });
  await redeployed.hasStats({ online: 2, inSync: 2 });

  for (const { fleet, rollout } of [waiting, overtaken]) {
    await fleet.hasStats({ online: 2, inSync: 2 });
    expect(await rollout.get()).toMatchObject({ state: 'waiting_approval', wave: 2 });
    await rollout.act('approve', { wave: 2 });
    expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
    expect(fleet.running('new')).toHaveLength(2);
  }
  for (const agent of waiting.fleet.agents) expect(offersOf(agent)).toEqual(['old', 'new']);

  await from.hasStats({ online: 1 });
  await proposal.approveAs(reviewer);
  await proposal.reaches('completed');
  expect(offersOf(from.agents[0])).toEqual(['old', 'moved']);
  expect(await stack.api.get('/audit/verify')).toMatchObject({ ok: true });

  const restored = new pg.Client(databaseUrl);
  await restored.connect();
  onTestFinished(() => restored.end());
  const { rows } = await restored.query('SELECT attempt FROM rollout_targets WHERE wave = 2');
  expect(rows.map(({ attempt }) => Number(attempt) > Number(lastAttempt))).toEqual([true, true]);
  await expect(restored.query('DELETE FROM audit_events')).rejects.toThrow('append-only');
});
