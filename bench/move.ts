// Moves many simulated agents to another fleet and its config, and compares that with a deploy.
// See docs/performance.md for what each figure means.
import { median, printFigures, stopwatch } from './figures.js';
import { historiesOf } from './histories.js';
import { readLoad, startRig } from './rig.js';
import { until } from './waiting.js';

const GOALS = { deploysPerMove: 30, historyEvents: 1000 };

const { agents, rounds } = readLoad({ agents: 5000, rounds: 3 });
const rig = await startRig(agents);
const { api, temporalAddress } = rig.stack;
try {
  process.exitCode = report(await measure()) ? 0 : 1;
} finally {
  await rig.stop();
}

async function measure() {
  await rig.connectAgents();
  const deploys = [];
  for (let round = 1; round <= rounds; round++) {
    deploys.push(await deploy(round));
    console.error(`… round ${round}: all applied after ${deploys.at(-1).toFixed(1)} s`);
  }
  const move = await moveAll();
  return {
    deploy: median(deploys),
    move,
    runs: await historiesOf(temporalAddress, move.workflowId),
  };
}

async function deploy(round) {
  const { applied } = await rig.deploy(await rig.save(round));
  await rig.untilStored();
  return applied;
}

async function moveAll() {
  await api.post('/fleets', { name: 'other' });
  await api.post('/fleets/other/actions/deploy', { version: await rig.save('moved', 'other') });
  const request = { operation: 'move', fleet: 'bench', to: 'other', agents: await memberIds() };

  console.error(`… moving ${agents} agents`);
  const secondsSince = stopwatch();
  await api.post('/proposals', { ...request, configPolicy: 'deploy' });
  const filed = secondsSince();
  let proposal;
  await until(async () => (proposal = await latestProposal()).endedAt);
  const completed = secondsSince();

  if (proposal.state !== 'completed' || proposal.counts.completed !== agents) {
    throw new Error(`The move ended ${proposal.state}: ${proposal.reason}`);
  }
  await rig.untilApplied('other');
  return { filed, completed, batches: proposal.batches, workflowId: proposal.workflowId };
}

/** From the list, which leaves out the thousand targets that a single proposal shows. */
async function latestProposal() {
  return (await api.get('/proposals?limit=1')).items[0];
}

async function memberIds() {
  const rows = await rig.stack.sql(`SELECT id FROM agents WHERE fleet = 'bench' ORDER BY id`);
  return rows.map(({ id }) => id);
}

function report({ deploy, move, runs }) {
  const ratio = move.completed / deploy;
  const events = runs.flat();
  const countOf = (kind) => events.filter((event) => event[`${kind}EventAttributes`]).length;
  printFigures({ agents, rounds }, [
    ['Deploy call until the API shows all applied, median', deploy, 's'],
    ['Proposing the move', move.filed, 's'],
    [`That call until the move is completed, in ${move.batches} batches`, move.completed, 's'],
    ['The move, in plain deploys', ratio, 'times'],
    ["Events in the workflow's history, over all runs", events.length],
    ['Runs', runs.length],
    ['Activities', countOf('activityTaskScheduled')],
    ['Signals', countOf('workflowExecutionSignaled')],
  ]);
  const passes = ratio < GOALS.deploysPerMove && events.length < GOALS.historyEvents;
  if (!passes) console.error(`✗ Not under the goals: ${JSON.stringify(GOALS)}`);
  return passes;
}
