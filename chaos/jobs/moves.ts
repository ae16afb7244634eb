import { follow } from './follow.js';

const MOVERS = [4, 12];
const BATCHES = 3;
/** Agents churn, so some mover is often away for a moment. */
const PASSING_REFUSALS = ['agent_offline'];

export function plainMove(run, job) {
  return move(run, job, false);
}

/** The last mover refuses its new config, so every batch has to be put back. */
export function failingMove(run, job) {
  return move(run, job, true);
}

async function move(run, { fleet, otherFleet, random }, mustFail) {
  const { history, population } = run;
  const membersOf = (name) => population.hosts.filter((host) => host.fleet === name);
  const isTooSmall = membersOf(fleet).length < MOVERS[0];
  const [from, to] = isTooSmall ? [otherFleet, fleet] : [fleet, otherFleet];
  // One that has only just joined may not be known yet.
  const known = membersOf(from).filter(({ offers }) => offers.length > 0);
  const movers = random.shuffled(known).slice(0, random.between(...MOVERS));
  const agents = movers.map(({ id }) => id);
  if (mustFail) movers.at(-1).refuses = history.defaults[to].label;

  const request = {
    operation: 'move',
    fleet: from,
    to,
    agents,
    configPolicy: 'deploy',
    batchSize: Math.ceil(agents.length / BATCHES),
    timeout: '60s',
  };
  const filed = await run.requester.change(
    'proposal.create',
    '/proposals',
    request,
    PASSING_REFUSALS,
  );
  const { id, digest } = filed.body;
  const path = `/proposals/${id}`;
  history.moves.push({ id, to, agents, mustFail, approvedAt: Date.now() });
  await run.reviewer.change('proposal.approve', `${path}/actions/approve`, { digest });

  const { state } = await follow(run, path);
  for (const host of movers) {
    host.refuses = undefined;
    if (state === 'completed') host.fleet = to;
  }
  return `that of ${agents.length} agents to ${to} is ${state}`;
}
