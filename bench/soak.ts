// Keeps a fleet changing and churning for a long time, and watches memory. See docs/faults.md.
import { median, printFigures, printTargets, stopwatch } from './figures.js';
import { residentBytes } from './processes.js';
import { readLoad, startRig } from './rig.js';
import { until } from './waiting.js';

/** One agent in so many reconnects in each round. */
const CHURN = 10;
const MOST_GROWTH = 1.1;
const SAMPLE_EVERY_MS = 1000;

const { agents, minutes } = readLoad({ agents: 10_000, minutes: 20 });
const rig = await startRig(agents);
const watched = { 'The gateway': rig.gateways[0], 'The api and worker': rig.stack.server('api') };
const samples = [];
let sampler;
try {
  await rig.connectAgents();
  sampler = setInterval(sample, SAMPLE_EVERY_MS);
  const secondsSince = stopwatch();
  let rounds = 0;
  while (secondsSince() < minutes * 60) await runRound(++rounds);
  process.exitCode = report(rounds) ? 0 : 1;
} finally {
  clearInterval(sampler);
  await rig.stop();
}

function sample() {
  const sizes = Object.entries(watched).map(([name, { pid }]) => [name, residentBytes(pid)]);
  samples.push(Object.fromEntries(sizes));
}

async function runRound(round) {
  await rig.load.drop({ every: CHURN, from: round % CHURN });
  await rig.deploy(await rig.save(`deploy-${round}`));
  await until(async () => (await rig.load.connected()) === agents);
  await until(async () => (await rig.stats()).online === agents);
  await rig.rollOut(await rig.save(`rollout-${round}`));
  await rig.untilStored();
  const sizes = Object.values(samples.at(-1)).map((bytes) => `${Math.round(bytes / 1e6)} MB`);
  console.error(`… round ${round}: ${sizes.join(', ')}`);
}

/** The first quarter is left to warming up, so the last is compared with the second. */
function report(rounds) {
  const length = Math.floor(samples.length / 4);
  const sizeIn = (quarter, name) =>
    median(samples.slice((quarter - 1) * length, quarter * length).map((sizes) => sizes[name]));
  const names = Object.keys(watched);
  const figures = names.flatMap((name) =>
    [1, 2, 3, 4].map((quarter) => [
      `${name}, quarter ${quarter}`,
      sizeIn(quarter, name) / 1e6,
      'MB',
    ]),
  );
  printFigures({ agents, rounds }, figures);
  return printTargets(
    names.map((name) => ({
      name: `${name}, the last quarter against the second`,
      value: sizeIn(4, name) / sizeIn(2, name),
      unit: '×',
      must: MOST_GROWTH,
    })),
  );
}
