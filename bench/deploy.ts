// Deploys a 4 KB config to many simulated agents, with every process on this machine.
// See docs/performance.md for what each figure means.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startPrivateServices } from '../test/support/services.js';
import { startStack } from '../test/support/stack.js';
import { benchConfig } from './workload.js';

const LIMITS = { kilobytesPerAgent: 40, secondsToApplied: 10 };
const PATIENCE_MS = 180_000;

const { values } = parseArgs({
  options: {
    agents: { type: 'string', default: '10000' },
    rounds: { type: 'string', default: '5' },
  },
});
const agents = Number(values.agents);
const rounds = Number(values.rounds);
if (!(agents >= 1 && agents <= 19_000 && rounds >= 1)) {
  console.error('✗ Give --agents from 1 to 19000, which one gateway holds, and --rounds from 1.');
  process.exit(2);
}

const services = await startPrivateServices();
const stack = await startStack({ services, processes: ['api,worker', 'gateway'] });
const gateway = stack.server('gateway');
let generator;
try {
  process.exitCode = report(await measure()) ? 0 : 1;
} finally {
  generator?.kill();
  await stack.stop();
  await services.stop();
}

async function measure() {
  const idleBytes = residentBytes();
  const secondsToConnect = await connectAgents();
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

async function connectAgents() {
  const { token } = await stack.api.post('/enrollment-tokens', { name: 'bench' });
  await stack.api.post('/fleets', { name: 'bench', rules: [{ match: { name: 'sim-*' } }] });
  console.error(`… connecting ${agents} agents`);
  const secondsSince = stopwatch();
  const options = JSON.stringify({ url: gateway.opampUrl, token, count: agents });
  generator = fork(new URL('./generator.ts', import.meta.url), [options]);
  await once(generator, 'message', { signal: AbortSignal.timeout(PATIENCE_MS) });
  await until(async () => (await stats()).healthy === agents);
  const seconds = secondsSince();
  await untilStored();
  return seconds;
}

async function deploy(round) {
  const version = await save(round);
  const secondsSince = stopwatch();
  await stack.api.post('/fleets/bench/actions/deploy', { version });
  await until(async () => (await stats()).inSync === agents);
  const applied = secondsSince();
  const busyBytes = residentBytes();
  await untilStored();
  const stored = secondsSince();
  await assertEachHasItsOwnConfig(round);
  return { applied, stored, bytes: Math.max(busyBytes, residentBytes()) };
}

async function rollOut() {
  const request = { fleet: 'bench', version: await save('waves'), policy: { soak: '0s' } };
  const secondsSince = stopwatch();
  const { id } = await stack.api.post('/rollouts', request);
  let rollout;
  await until(async () => (rollout = await stack.api.get(`/rollouts/${id}`)).endedAt);
  if (rollout.counts.succeeded !== agents) throw new Error(`The rollout ended: ${rollout.reason}`);
  return secondsSince();
}

async function flagHalf() {
  await untilStored();
  const version = await save('flag');
  const sinceAsked = stopwatch();
  const { supported } = await stack.api.get(`/versions/${version}/coverage`);
  const coverage = sinceAsked();
  if (supported !== agents) throw new Error(`Only ${supported} agents support the config.`);

  const secondsSince = stopwatch();
  const variants = [{ name: 'half', version, match: { 'host.name': 'sim-*' }, weight: 50 }];
  await stack.api.put('/fleets/bench/flags/trial', { enabled: true, variants });
  const stored = secondsSince();
  await until(async () => (await stats()).inSync === agents);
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
  console.log(
    `${agents} agents, ${rounds} deploys, ${availableParallelism()} cores, Node ${process.version}`,
  );
  for (const [name, value, unit] of figures) {
    console.log(`${name.padEnd(60)} ${value.toFixed(1).padStart(7)} ${unit}`);
  }
  // With few agents, what a gateway needs in any case would be counted against each.
  const fitsMemory = agents < 10_000 || kilobytes <= LIMITS.kilobytesPerAgent;
  const passes = fitsMemory && applied <= LIMITS.secondsToApplied;
  if (!passes) console.error(`✗ Over the limits: ${JSON.stringify(LIMITS)}`);
  return passes;
}

async function save(round) {
  const body = benchConfig(round);
  return (await stack.api.post('/fleets/bench/configs/main/versions', { body })).id;
}

async function stats() {
  return (await stack.api.get('/fleets/bench')).stats;
}

function untilStored() {
  const isEmpty = async (backlog) => (await gateway.metric(`tidegate_gateway_${backlog}`)) === 0;
  return until(async () => (await isEmpty('unwritten_reports')) && isEmpty('unwritten_documents'));
}

async function until(condition) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`This never came true: ${condition}`);
    await delay(200);
  }
}

function residentBytes() {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(gateway.pid)])) * 1024;
}

function stopwatch() {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

function median(numbers) {
  return numbers.toSorted((left, right) => left - right)[Math.floor(numbers.length / 2)];
}
