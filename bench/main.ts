// `npm run bench`. See docs/performance.md for what each figure means.
import { startBareWs, startOpampGo } from './baselines.js';
import { printFigures, printTargets } from './figures.js';
import { SLOWEST_SEARCH } from './queries.js';
import { readLoad } from './rig.js';
import { measureTidegate } from './tidegate.js';

/** The size that the targets are set for. A larger fleet is compared with one of this size. */
const REFERENCE = 10_000;

const load = readLoad({ agents: REFERENCE, rounds: 5 });
const targets = load.agents > REFERENCE ? await compareSizes(load) : await compareServers(load);
process.exitCode = printTargets(targets) ? 0 : 1;

async function compareServers({ agents, rounds }) {
  const [ours, bare, go] = await measureBesideBaselines({ agents, rounds });
  const tenth = await measureTidegate({ agents: Math.ceil(agents / 10), rounds });
  printFigures({ agents, rounds }, [
    ...figuresOfBaseline('Bare ws', bare),
    ...(go ? figuresOfBaseline('opamp-go', go) : []),
    ...figuresOf(ours),
    [`Events in a rollout's history, with ${tenth.agents} agents`, tenth.rollout.events],
  ]);

  // Both baselines mostly wait for the load generator. The faster one is the harder to match.
  const seconds = Math.min(bare.offered, go?.offered ?? Infinity);
  const bytes = go?.bytesPerAgent ?? 3 * bare.bytesPerAgent;
  const ratios = [
    ['The last agent has the offer', ours.deploy.offered / seconds, 1.25, 1],
    ['The API shows all applied', ours.deploy.applied / seconds, 3, 2],
    ['A four-wave rollout', ours.rollout.completed / seconds, 8, 4],
    ['Gateway memory per agent', ours.bytesPerAgent / bytes, 0.7, 0.5],
    ['Workflow history', ours.rollout.events / tenth.rollout.events, 2, 1],
  ];
  // With fewer agents, what Tidegate needs in any case would be counted against each.
  if (agents < REFERENCE) return ratios.map(([name, value]) => ({ name, value, unit: '×' }));
  return ratios.map(([name, value, must, goal]) => ({ name, value, unit: '×', must, goal }));
}

async function measureBesideBaselines({ agents, rounds }) {
  console.error('… starting the baselines');
  const baselines = [await startBareWs(agents)];
  try {
    const go = await startOpampGo(agents);
    if (go) baselines.push(go);
    const ours = await measureTidegate({ agents, rounds, baselines });
    return [ours, ...baselines.map((baseline) => baseline.figures())];
  } finally {
    await Promise.all(baselines.map((baseline) => baseline.stop()));
  }
}

async function compareSizes({ agents, rounds }) {
  const small = await measureTidegate({ agents: REFERENCE, rounds, atRest: true });
  printFigures({ agents: REFERENCE, rounds }, figuresOf(small));
  const large = await measureTidegate({ agents, rounds, atRest: true });
  printFigures({ agents, rounds }, figuresOf(large));

  const costs = {
    'Processor time of a deploy': (run) => cpuOf(run.deploy, run) / run.agents,
    'Processor time of a rollout': (run) => cpuOf(run.rollout, run) / run.agents,
    'Processor time at rest': (run) => run.cores / run.agents,
    'Time until all have applied': (run) => run.deploy.applied / run.agents,
    'Time of a rollout': (run) => run.rollout.completed / run.agents,
    'Gateway memory': (run) => run.bytesPerAgent,
  };
  return [
    { name: "Lapses of gateways' leases", value: large.lapses, unit: '', must: 0 },
    ...Object.entries(costs).map(([name, costOf]) => ({
      name: `${name}, per agent`,
      value: costOf(large) / costOf(small),
      unit: '×',
      must: 1.5,
    })),
    ...Object.entries(large.queries).map(([name, seconds]) => ({
      name: `${name}, p95`,
      value: seconds * 1000,
      unit: ' ms',
      [name === SLOWEST_SEARCH ? 'goal' : 'must']: 300,
    })),
  ];
}

/** Less the heartbeats that came meanwhile, which are compared by themselves. */
function cpuOf({ cpu, stored }, { cores }) {
  return cpu - cores * stored;
}

function figuresOfBaseline(name, { offered, bytesPerAgent }) {
  return [
    [`${name}: deploy call until the last agent has the offer`, offered, 's'],
    [`${name}: memory per agent, at its highest`, bytesPerAgent / 1000, 'KB'],
  ];
}

function figuresOf({ gateways, connect, deploy, rollout, cores, queries = {}, ...memory }) {
  return [
    ['Gateways', gateways],
    ['Connecting and enrolling all', connect, 's'],
    ['Deploy call until the last agent has the offer', deploy.offered, 's'],
    ['Deploy call until the API shows all applied', deploy.applied, 's'],
    ['Deploy call until all effective configs are stored', deploy.stored, 's'],
    ['Processor time of all that', deploy.cpu, 's'],
    ['A rollout in four waves without soak', rollout.completed, 's'],
    ['Processor time of that, and of storing its configs', rollout.cpu, 's'],
    ["Events in a rollout's history", rollout.events],
    ['Memory of a gateway with no agents', memory.idleBytes / 1e6, 'MB'],
    ['Gateway memory per agent, at its highest', memory.bytesPerAgent / 1000, 'KB'],
    ...(cores === undefined ? [] : [['Processor use of the heartbeats', cores, 'cores']]),
    ...Object.entries(queries).map(([name, seconds]) => [`${name}, p95`, seconds * 1000, 'ms']),
  ];
}
