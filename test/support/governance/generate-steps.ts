import { aDeploy, anOwnersChange, aRollout, aRulesChange } from './generate-changes.js';
import { aTransferOf, withVersion } from './generate-changes.js';
import { stalledProposals } from './model-answers.js';
import { isStale, needsReview, waitingProposals } from './model-review.js';
import { agentsOf, fleetsOf, isMembership, mayMake, proposalsOf } from './model.js';
import { destinationOf, ROLES, unclaimedMembers, ZONES } from './model.js';

// A `draw` holds the model, the source of chance and the id of the step. A generator returns
// nothing if the model has no place for its step.

const MOST_AGENTS = 24;
const USERS = Object.keys(ROLES);

/** One step, or two that are to be sent at once. */
export function nextSteps(model, random, number) {
  const draw = { model, random, id: `${number}` };
  const menu = WEIGHTS.flatMap(([weight, generate]) => Array(weight).fill(generate));
  const first = random.pick(menu)(draw) ?? random.pick(menu)(draw) ?? transfer(draw);
  const rivalDraw = { ...draw, id: `${number}b` };
  const second = random.chance(0.3) ? rivalOf(first, rivalDraw) : undefined;

  const steps = [{ id: draw.id, ...first }];
  return second ? [...steps, { id: rivalDraw.id, ...second }] : steps;
}

const WEIGHTS = [
  [4, transfer],
  [2, versionedTransfer],
  [3, rules],
  [2, (draw) => requestOf(aDeploy(draw), draw)],
  [3, (draw) => requestOf(aRollout(draw), draw)],
  [1, (draw) => requestOf(anOwnersChange(draw), draw)],
  [4, undermining],
  [14, approval],
  [3, withdrawal],
  [5, intrusion],
  [4, endOfStall],
  [5, waveApproval],
  [2, connection],
];

function requestOf(change, { model, random }) {
  const entitled = USERS.filter((user) => mayMake(model, user, change));
  // Only an owner can lose authority, so they go first half of the time.
  const owners = entitled.filter((user) => ROLES[user] === 'viewer');
  const preferred = owners.length > 0 && random.chance(0.5) ? owners : entitled;
  return { kind: 'request', user: random.pick(random.chance(0.9) ? preferred : USERS), change };
}

/** Mostly somebody who may review it, sometimes its requester, and sometimes anybody. */
function reviewerOf({ change, requester }, { model, random }) {
  if (random.chance(0.1)) return requester;
  if (random.chance(0.15)) return random.pick(USERS);
  return random.pick(USERS.filter((user) => user !== requester && mayMake(model, user, change)));
}

/** Unassigned agents are few, and would otherwise be added too seldom. */
function anAgent({ model, random }) {
  const unassigned = agentsOf(model).filter(({ fleet }) => fleet === null);
  return (random.chance(0.2) && random.pick(unassigned)) || random.pick(agentsOf(model));
}

function transfer(draw, agent = anAgent(draw)) {
  return requestOf(aTransferOf(agent, draw), draw);
}

function versionedTransfer(draw) {
  return requestOf(withVersion(aTransferOf(anAgent(draw), draw), draw), draw);
}

/** One that stalls or fails, into a fleet that takes a new version. Best if it starts at once. */
function illFatedTransfer(draw) {
  const { model, random } = draw;
  const changes = agentsOf(model)
    .filter(({ isClaimed }) => !isClaimed)
    .map((agent) => withVersion(aTransferOf(agent, draw), draw))
    .filter((change) => change.fate && !model.fleets[destinationOf(change)].approval.deploy);
  const unreviewed = changes.filter((change) => !needsReview(model, change));
  const change = random.pick(unreviewed) ?? random.pick(changes);
  return change && requestOf(change, draw);
}

function rules(draw) {
  const plain = aRulesChange(draw);
  const change = plain.policy === 'deploy' ? withVersion(plain, draw) : plain;
  return { ...requestOf(change, draw), byPut: change.policy === 'follow' };
}

/** Goes after what a waiting proposal relies on. */
function undermining(draw) {
  const { model, random } = draw;
  const proposal = random.pick(freshProposals(model));
  if (!proposal) return undefined;
  const { change, requester, targets } = proposal;
  if (ROLES[requester] === 'viewer' && random.chance(0.5)) {
    return requestOf(anOwnersChange(draw, change.fleet, requester), draw);
  }
  if (targets.length > 0 && change.policy !== 'deploy') {
    return transfer(draw, model.agents[random.pick(targets)]);
  }
  return requestOf(aDeploy(draw, change.to ?? change.fleet), draw);
}

/** Not those that have been stale and are so no more, whose state nobody can predict. */
function freshProposals(model) {
  return waitingProposals(model).filter(({ hasBeenStale }) => !hasBeenStale);
}

function approval(draw) {
  const { model, random } = draw;
  const stale = waitingProposals(model).filter((proposal) => isStale(model, proposal));
  const decided = proposalsOf(model).filter(({ state }) =>
    ['completed', 'failed', 'rejected', 'cancelled'].includes(state),
  );
  const candidates = random.chance(0.05) ? decided : [...freshProposals(model), ...stale];
  // Each operation as often as any other, however many of it wait.
  const operation = random.pick([...new Set(candidates.map(({ change }) => change.operation))]);
  const proposal = random.pick(candidates.filter(({ change }) => change.operation === operation));
  return proposal && verdictOn(proposal, 'approve', draw);
}

function verdictOn(proposal, kind, draw) {
  const verdict = { kind, proposal: proposal.id, user: reviewerOf(proposal, draw) };
  return kind === 'approve' && draw.random.chance(0.1)
    ? { ...verdict, hasWrongDigest: true }
    : verdict;
}

function withdrawal(draw) {
  const proposal = draw.random.pick(freshProposals(draw.model));
  if (!proposal) return undefined;
  if (draw.random.chance(0.5)) return verdictOn(proposal, 'reject', draw);
  return cancellationOf(proposal, draw);
}

function cancellationOf(proposal, draw) {
  const { id, requester, change } = proposal;
  const user = draw.random.chance(0.6) ? requester : reviewerOf(proposal, draw);
  // The contract leaves open whether a requester who has lost authority may still cancel.
  if (user === requester && !mayMake(draw.model, user, change)) return undefined;
  return { kind: 'cancel', proposal: id, user };
}

/** Goes after a claimed agent, or after the fleet that it has come from or gone to. */
function intrusion(draw) {
  const { model, random } = draw;
  const proposal = random.pick(stalledProposals(model));
  if (!proposal) return illFatedTransfer(draw);
  const { change, targets } = proposal;
  if (random.chance(0.5)) return transfer(draw, model.agents[random.pick(targets)]);
  return requestOf(aDeploy(draw, random.pick([change.fleet, change.to ?? change.fleet])), draw);
}

function endOfStall(draw) {
  const { model, random } = draw;
  const proposal = random.pick(stalledProposals(model));
  if (!proposal) return undefined;
  if (random.chance(0.35)) return cancellationOf(proposal, draw);
  return { kind: 'unstall', proposal: proposal.id, applies: random.chance(0.5) };
}

function waveApproval(draw) {
  const { model, random } = draw;
  const ready = ({ name, rollout }) => rollout && unclaimedMembers(model, name).length > 0;
  const fleet = random.pick(fleetsOf(model).filter(ready));
  if (!fleet) return undefined;
  const user = random.chance(0.4) ? fleet.rollout.requester : random.pick(USERS);
  return { kind: 'approveWave', fleet: fleet.name, user };
}

function connection({ model, random, id }) {
  if (agentsOf(model).length >= MOST_AGENTS) return undefined;
  return { kind: 'connect', agent: `agent-${id}`, zone: random.pick(ZONES) };
}

/**
 * A step that competes with this one. Only pairs whose every outcome is that of one order or the
 * other: a deploy, say, may also land between two batches of a move.
 */
function rivalOf(step, draw) {
  const { model } = draw;
  if (step.kind === 'approve') return rivalOfApproval(model.proposals[step.proposal], draw);
  if (step.kind !== 'request' || step.change.fate) return undefined;

  const { operation, fleet, agents } = step.change;
  if (agents) return transfer(draw, model.agents[agents.at(-1)]);
  if (operation === 'deploy' && draw.random.chance(0.5)) {
    return requestOf(aDeploy(draw, fleet), draw);
  }
  const endsInRequest = step.byPut && !needsReview(model, step.change);
  return operation === 'deploy' || endsInRequest ? connection(draw) : undefined;
}

function rivalOfApproval(proposal, draw) {
  const { model, random } = draw;
  const fresh = freshProposals(model).filter(({ change }) => !change.fate);
  if (!fresh.includes(proposal)) return undefined;

  const rival = random.pick(
    fresh.filter((other) => other !== proposal && compete(proposal, other)),
  );
  if (rival) return verdictOn(rival, 'approve', draw);
  const { operation, policy } = proposal.change;
  const mayMeetNewcomer = operation === 'set_rules' ? policy === 'follow' : operation !== 'rollout';
  if (mayMeetNewcomer && random.chance(0.3)) return connection(draw);
  return verdictOn(proposal, random.pick(['approve', 'reject']), draw);
}

function compete({ change: one }, { change: other }) {
  if (isMembership(one)) return one.agents?.some((name) => other.agents?.includes(name));
  return (
    one.operation !== 'rollout' && one.operation === other.operation && one.fleet === other.fleet
  );
}
