// Deploys a 4 KB config to many simulated agents, with every process on this machine.
// See docs/performance.md for what each figure means.
import { execFileSync } from 'node:child_process';
import { median, printFigures, stopwatch } from './figures.js';
import { readLoad, startRig, until } from './rig.js';

const LIMITS = { kilobytesPerAgent: 40, secondsToApplied: 10 };

const { agents, rounds } = readLoad({ agents: 10_000, rounds: 5 });
const rig = await startRig(agents);
const { stack, gateway } = rig;
try {
  process.exitCode = report(await measure()) ? 0 : 1;
} finally {
  await rig.stop();
}

async function measure() {
  const idleBytes = residentBytes();
  const secondsToConnect = await rig.connectAgents();
  const connectedBytes = residentBytes();
  const deploys = [];
  for (let round = 1; round <= rounds; round++) {
    deploys.push(await deploy(round));
    console.error(`… round ${round}: all applied after ${deploys.at(-1).applied.toFixed(1)} s`);
  }
  const rollout = await rollOut();
  const flag = await flagHalf();
  return { idleBytes, secondsToConnect, connectedBytes, deploys, rollout, flag };
}

async function deploy(round) {
  const version = await rig.save(round);
  const secondsSince = stopwatch();
  await rig.deploy(version);
  const applied = secondsSince();
  const busyBytes = residentBytes();
  await rig.untilStored();
  const stored = secondsSince();
  await assertEachHasItsOwnConfig(round);
  return { applied, stored, bytes: Math.max(busyBytes, residentBytes()) };
}

async function rollOut() {
  const request = { fleet: 'bench', version: await rig.save('waves'), policy: { soak: '0s' } };
  const secondsSince = stopwatch();
  const { id } = await stack.api.post('/rollouts', request);
  let rollout;
  await until(async () => (rollout = await stack.api.get(`/rollouts/${id}`)).endedAt);
  if (rollout.counts.succeeded !== agents) throw new Error(`The rollout ended: ${rollout.reason}`);
  return secondsSince();
}

async function flagHalf() {
  await rig.untilStored();
  const version = await rig.save('flag');
  const sinceAsked = stopwatch();
  const { supported } = await stack.api.get(`/versions/${version}/coverage`);
  const coverage = sinceAsked();
  if (supported !== agents) throw new Error(`Only ${supported} agents support the config.`);

  const secondsSince = stopwatch();
  const variants = [{ name: 'half', version, match: { 'host.name': 'sim-*' }, weight: 50 }];
  await stack.api.put('/fleets/bench/flags/trial', { enabled: true, variants });
  const stored = secondsSince();
  await rig.untilApplied();
  return { coverage, stored, applied: secondsSince() };
}

async function assertEachHasItsOwnConfig(round) {
  const [{ count }] = await stack.sql(
    `SELECT count(DISTINCT hash)::int AS count FROM agent_documents
     WHERE kind = 'effective_config' AND content -> 0 ->> 'body' LIKE $1`,
    [`%round-${round}%[REDACTED]%`],
  );
  if (count !== agents) throw new Error(`Only ${count} redacted effective configs were stored.`);
}

function report({ idleBytes, secondsToConnect, connectedBytes, deploys, rollout, flag }) {
  const perAgent = (bytes) => (bytes - idleBytes) / agents / 1000;
  const applied = median(deploys.map((each) => each.applied));
  const kilobytes = perAgent(Math.max(...deploys.map((each) => each.bytes)));
  const figures = [
    ['Connect and enroll all', secondsToConnect, 's'],
    ['Deploy call until the API shows all applied, median', applied, 's'],
    [
      'Deploy call until all effective configs are stored, median',
      median(deploys.map((each) => each.stored)),
      's',
    ],
    ['A rollout in four waves without soak', rollout, 's'],
    ["A version's coverage", flag.coverage * 1000, 'ms'],
    ['Setting a 50% flag, with its preview', flag.stored, 's'],
    ['That call until the API shows its half applied', flag.applied, 's'],
    ['Gateway memory with no agents', idleBytes / 1e6, 'MB'],
    ['Gateway memory per agent, once connected', perAgent(connectedBytes), 'KB'],
    ['Gateway memory per agent, highest after a deploy', kilobytes, 'KB'],
  ];
  printFigures({ agents, rounds }, figures);
  // With few agents, what a gateway needs in any case would be counted against each.
  const fitsMemory = agents < 10_000 || kilobytes <= LIMITS.kilobytesPerAgent;
  const passes = fitsMemory && applied <= LIMITS.secondsToApplied;
  if (!passes) console.error(`✗ Over the limits: ${JSON.stringify(LIMITS)}`);
  return passes;
}

function residentBytes() {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(gateway.pid)])) * 1024;
}
