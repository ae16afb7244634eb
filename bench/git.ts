// Syncs and plans a repository of many fleets, one of which has all the agents.
// See docs/performance.md for what each figure means.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { aRepository } from '../test/support/git.js';
import { median, printFigures, stopwatch } from './figures.js';
import { readLoad, startRig } from './rig.js';
import { until } from './waiting.js';
import { benchConfig } from './workload.js';

const OTHER_FLEETS = 199;

const { agents, rounds } = readLoad({ agents: 20_000, rounds: 3 });
const repository = aRepository(mkdtempSync(join(tmpdir(), 'tidegate-bench-')));
const rig = await startRig(agents, { gitops: { url: repository.folder, interval: '1h' } });
const { api } = rig.stack;
try {
  await measure();
} finally {
  await rig.stop();
  rmSync(repository.outer, { recursive: true, force: true });
}

async function measure() {
  await rig.connectAgents();
  await rig.deploy(await rig.save(0));
  await rig.untilStored();

  const first = await timedSync(filesOf(0));
  const times = { idle: [], plan: [], commit: [] };
  for (let round = 1; round <= rounds; round++) {
    times.idle.push(await timedSync());
    times.plan.push(await timedPlan(filesOf(round)));
    times.commit.push(await timedSync(filesOf(round)));
    await until(async () => (await liveRollout())?.state === 'waiting_approval');
    await rig.untilStored();
  }
  const [starting, ...replacing] = times.commit;
  printFigures({ agents, rounds }, [
    [`The first sync, which creates ${OTHER_FLEETS} fleets and adopts one`, first, 's'],
    ['A sync of an unchanged branch, median', median(times.idle), 's'],
    ["A plan of a change to the large fleet's config, median", median(times.plan), 's'],
    ['A sync of that commit, which starts a rollout', starting, 's'],
    [
      'One that replaces a rollout with half the agents admitted, at worst',
      Math.max(0, ...replacing),
      's',
    ],
  ]);
}

function filesOf(round) {
  const others = Array.from({ length: OTHER_FLEETS }, (_, index) => `other-${index}`);
  const waves = [{ size: '50%' }, { approval: true }];
  const large = {
    adopt: true,
    rules: [{ match: { name: 'sim-*' } }],
    rollout: { waves, soak: '0s' },
  };
  return Object.fromEntries([
    ...fleetFiles('bench', large, round),
    ...others.flatMap((name) => fleetFiles(name, { rules: [{ match: { name } }] }, name)),
  ]);
}

function fleetFiles(name, settings, label) {
  const configs = { main: { file: `${name}.config.yaml` } };
  const spec = { ...settings, configs, defaults: { otelcol: 'main' } };
  return [
    [
      `${name}.yaml`,
      stringify({ apiVersion: 'tidegate/v1', kind: 'Fleet', metadata: { name }, spec }),
    ],
    [configs.main.file, benchConfig(label)],
  ];
}

async function timedSync(files) {
  const revision = files ? repository.commit(files) : repository.git('rev-parse', 'HEAD');
  const secondsSince = stopwatch();
  await api.post('/gitops/actions/sync', {});
  await until(async () => {
    const status = await api.get('/gitops');
    if (status.error) throw new Error(status.error);
    return status.revision === revision;
  });
  return secondsSince();
}

async function timedPlan(files) {
  const all = Object.entries(files).map(([path, body]) => ({ path, body }));
  const isConfig = ({ path }) => path.endsWith('.config.yaml');
  const request = {
    declarations: all.filter((file) => !isConfig(file)),
    configs: all.filter(isConfig),
  };
  const secondsSince = stopwatch();
  const { fleets } = await api.post('/gitops/actions/plan', request);
  const planned = fleets[0].moves[0].rollout.reach.members;
  if (planned !== agents) throw new Error(`The plan has ${planned} agents.`);
  return secondsSince();
}

async function liveRollout() {
  return (await api.get('/rollouts?live=true')).items[0];
}
