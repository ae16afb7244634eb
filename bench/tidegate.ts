// Measures Tidegate under one number of agents.
import { setTimeout as delay } from 'node:timers/promises';
import { median, stopwatch } from './figures.js';
import { historiesOf } from './histories.js';
import { cpuSeconds, peakResidentBytes, residentBytes } from './processes.js';
import { measureQueries } from './queries.js';
import { startRig } from './rig.js';

const HEARTBEAT_SECONDS = 30;

/**
 * With `atRest`, also what a minute of heartbeats costs, and the reads. Each of the `baselines`
 * deploys in turn with Tidegate, so that a machine whose speed drifts is the same for all.
 */
export async function measureTidegate({ agents, rounds, atRest = false, baselines = [] }) {
  const rig = await startRig(agents);
  try {
    const idleBytes = sumOverGateways(rig, residentBytes);
    const idleCores = atRest ? await coresDuring(rig, HEARTBEAT_SECONDS) : 0;
    const connect = await rig.connectAgents();
    const connectedAt = await sessionsOf(rig);
    const deploys = await inRounds(rounds, async (round) => {
      await rig.untilQuiet();
      for (const baseline of baselines) await baseline.deploy(round);
      return deploy(rig, `deploy-${round}`);
    });
    const rollouts = await inRounds(rounds, (round) => rollOut(rig, `rollout-${round}`));
    const rest = atRest ? await measureAtRest(rig, idleCores) : {};
    const peakBytes = sumOverGateways(rig, peakResidentBytes);
    await assertAllStayed(rig, connectedAt);
    return {
      agents,
      gateways: rig.gateways.length,
      connect,
      lapses: await rig.metric('lease_lapses_total'),
      deploy: mediansOf(deploys),
      rollout: mediansOf(rollouts),
      idleBytes: idleBytes / rig.gateways.length,
      bytesPerAgent: (peakBytes - idleBytes) / agents,
      ...rest,
    };
  } finally {
    await rig.stop();
  }
}

async function inRounds(rounds, measure) {
  const results = [];
  for (let round = 1; round <= rounds; round++) results.push(await measure(round));
  return results;
}

function mediansOf(results) {
  const names = Object.keys(results[0]);
  return Object.fromEntries(names.map((name) => [name, median(results.map((each) => each[name]))]));
}

function deploy(rig, label) {
  return measureChange(rig, label, (version) => rig.deploy(version));
}

async function rollOut(rig, label) {
  let workflowId;
  const figures = await measureChange(rig, label, async (version) => {
    const { rollout, seconds } = await rig.rollOut(version);
    const passed = rollout.waves.filter(({ state }) => state === 'passed');
    if (passed.length !== 4) throw new Error(`The rollout had ${passed.length} waves, not four.`);
    workflowId = rollout.workflowId;
    return { completed: seconds };
  });
  const runs = await historiesOf(rig.stack.temporalAddress, workflowId);
  return { ...figures, events: runs.flat().length };
}

/** Adds the seconds, and those of processor time, until all that the change set off is stored. */
async function measureChange(rig, label, change) {
  const version = await rig.save(label);
  await rig.untilQuiet();
  const cpuBefore = cpuSeconds(rig.pids());
  const secondsSince = stopwatch();
  const times = await change(version);
  await rig.untilStored();
  const figures = { ...times, stored: secondsSince(), cpu: cpuSeconds(rig.pids()) - cpuBefore };
  await assertEachHasItsOwnConfig(rig, label);
  const shown = Object.entries(figures).map(([name, value]) => `${name} ${value.toFixed(2)} s`);
  console.error(`… ${label}: ${shown.join(', ')}`);
  return figures;
}

async function coresDuring(rig, seconds) {
  await rig.untilQuiet();
  const cpuBefore = cpuSeconds(rig.pids());
  await delay(seconds * 1000);
  return (cpuSeconds(rig.pids()) - cpuBefore) / seconds;
}

async function measureAtRest(rig, idleCores) {
  const heardBefore = await rig.metric('messages_total');
  const cores = (await coresDuring(rig, 2 * HEARTBEAT_SECONDS)) - idleCores;
  const heard = (await rig.metric('messages_total')) - heardBefore;
  if (heard < 1.9 * rig.agents) throw new Error(`Only ${heard} heartbeats came in a minute.`);

  const { defaults } = await rig.stack.api.get('/fleets/bench');
  return { cores, queries: await measureQueries(rig, defaults.otelcol) };
}

async function assertEachHasItsOwnConfig({ stack, agents }, label) {
  const [{ count }] = await stack.sql(
    `SELECT count(DISTINCT md5(content -> 0 ->> 'body'))::int AS count FROM agent_documents
     WHERE kind = 'effective_config' AND content -> 0 ->> 'body' LIKE $1`,
    [`%round-${label}%[REDACTED]%`],
  );
  if (count !== agents) throw new Error(`Only ${count} redacted effective configs were stored.`);
}

/** It changes when any agent reconnects or leaves. */
async function sessionsOf({ stack }) {
  const [row] = await stack.sql(
    `SELECT max(presence_at)::text AS changed, count(*) FILTER (WHERE connected) AS connected
     FROM agent_status`,
  );
  return JSON.stringify(row);
}

async function assertAllStayed(rig, before) {
  const now = await sessionsOf(rig);
  if (now !== before) throw new Error(`Not all agents stayed connected: ${before}, then ${now}.`);
}

function sumOverGateways({ gateways }, bytesOf) {
  return gateways.reduce((sum, { pid }) => sum + bytesOf(pid), 0);
}
