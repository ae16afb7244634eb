import { claim, compensate, complete, execute } from './model-execution.js';
import { isStale, needsReview, noteStaleness, overlaps, premisesOf } from './model-review.js';
import { destinationOf, enroll, freeAgents, isMatched, isMembership, mayMake } from './model.js';
import { proposalsOf, serve, sourceOf, unclaimedMembers } from './model.js';

// What the API has to answer to a step, as text: the status, then the refusal's code or the state
// of the proposal.

/**
 * Returns the answers that the model allows. If `answer` is one of them, the step takes effect.
 * Where several refusals apply, the contract does not say which comes first.
 */
export function takeStep(model, step, answer) {
  const { refusals = {}, success, effect } = PREDICTIONS[step.kind](model, step);
  const applicable = Object.keys(refusals).filter((refusal) => refusals[refusal]);
  const allowed = applicable.length > 0 ? applicable : [success];
  if (!allowed.includes(answer)) return allowed;

  if (answer === success) effect();
  else if (step.kind === 'approve' && answer === STALE) noteRefusal(model, step);
  noteStaleness(model);
  return allowed;
}

/** What the workflow does after the step has been answered. */
export function runWorkflow(model, step) {
  const proposal = model.proposals[step.proposal ?? step.id];
  if (proposal?.state !== 'running' || proposal.earlier) return;
  execute(model, proposal);
  noteStaleness(model);
}

const FORBIDDEN = '403 forbidden';
const OWN = '403 self_approval';
const STALE = '409 stale_proposal';
const BUSY = '409 agent_busy';
const WRONG_STATE = '409 wrong_state';

const PREDICTIONS = { request, approve, reject, cancel, unstall, approveWave, connect };

function request(model, step) {
  const { change, user } = step;
  const waits = needsReview(model, change);
  const targets = targetsOf(model, change);
  return {
    refusals: { [FORBIDDEN]: !mayMake(model, user, change), ...obstaclesTo(model, change) },
    success: answerTo(step, waits),
    effect() {
      if (!waits && !isMembership(change)) return carryOut(model, change, user);
      const proposal = {
        id: step.id,
        change,
        targets,
        requester: user,
        reviewer: null,
        state: 'waiting_approval',
        premises: premisesOf(model, change, targets),
        knownAgents: Object.keys(model.agents),
        hasBeenStale: false,
      };
      model.proposals[step.id] = proposal;
      if (waits) return;
      claim(model, proposal);
      if (step.byPut) execute(model, proposal);
    },
  };
}

function answerTo({ change, byPut }, waits) {
  if (isMembership(change) && !byPut) return waits ? '201 waiting_approval' : '201 running';
  if (waits) return '202 waiting_approval';
  if (byPut) return '200 completed';
  return change.operation === 'rollout' ? '201' : '200';
}

export function targetsOf(model, { operation, fleet, zones, agents = [] }) {
  if (operation !== 'set_rules') return agents;
  const matches = freeAgents(model).filter((agent) => isMatched(agent, { name: fleet, zones }));
  return matches.map(({ name }) => name).sort();
}

function obstaclesTo(model, change) {
  if (change.operation === 'rollout') return obstaclesToRollout(model, change);
  if (!isMembership(change)) return {};

  const source = sourceOf(change);
  const destination = model.fleets[destinationOf(change)];
  const targets = targetsOf(model, change).map((name) => model.agents[name]);
  const hasStranger = targets.some(({ fleet }) => fleet !== source);
  const isUnproven = change.version && !destination.hasServed.includes(change.version);
  return {
    [BUSY]: targets.some(({ isClaimed }) => isClaimed),
    [source === null ? '409 agent_assigned' : '409 agent_not_member']: hasStranger,
    '409 rules_overlap': change.operation === 'set_rules' && overlaps(model, change),
    '422 version_not_approved': isUnproven && destination.approval.deploy,
  };
}

function obstaclesToRollout(model, { fleet }) {
  return {
    '409 rollout_in_progress': model.fleets[fleet].rollout !== null,
    '409 no_reachable_agents': unclaimedMembers(model, fleet).length === 0,
  };
}

function carryOut(model, change, requester) {
  const { operation, fleet, version, owners, waitsForWave } = change;
  if (operation === 'owners') model.fleets[fleet].owners = owners;
  else if (waitsForWave) model.fleets[fleet].rollout = { version, requester };
  else serve(model, fleet, version);
}

function refusalsOfVerdict(model, proposal, user) {
  const isWaiting = proposal.state === 'waiting_approval';
  return {
    [OWN]: user === proposal.requester,
    [FORBIDDEN]: !mayMake(model, user, proposal.change),
    [WRONG_STATE]: !isWaiting,
  };
}

function approve(model, { proposal: id, user, hasWrongDigest }) {
  const proposal = model.proposals[id];
  const { change, targets, requester, state } = proposal;
  const isWaiting = state === 'waiting_approval';
  return {
    refusals: {
      ...refusalsOfVerdict(model, proposal, user),
      ...(change.operation === 'rollout' && obstaclesToRollout(model, change)),
      [STALE]: hasWrongDigest || (isWaiting && isStale(model, proposal)),
      [BUSY]: targets.some((name) => model.agents[name].isClaimed),
    },
    success: isMembership(change) ? '200 running' : '200 completed',
    effect() {
      proposal.reviewer = user;
      if (isMembership(change)) return claim(model, proposal);
      proposal.state = 'completed';
      carryOut(model, change, requester);
    },
  };
}

function noteRefusal(model, { proposal: id, hasWrongDigest }) {
  if (!hasWrongDigest) model.proposals[id].state = 'stale';
}

function reject(model, { proposal: id, user }) {
  const proposal = model.proposals[id];
  return {
    refusals: refusalsOfVerdict(model, proposal, user),
    success: '200 rejected',
    effect: () => Object.assign(proposal, { state: 'rejected', reviewer: user }),
  };
}

function cancel(model, { proposal: id, user }) {
  const proposal = model.proposals[id];
  const isRunning = proposal.state === 'running';
  return {
    refusals: {
      [FORBIDDEN]: !mayMake(model, user, proposal.change),
      [WRONG_STATE]: !isRunning && proposal.state !== 'waiting_approval',
    },
    success: isRunning ? '200 compensating' : '200 cancelled',
    effect() {
      if (isRunning) compensate(model, proposal, 'cancelled');
      else proposal.state = 'cancelled';
    },
  };
}

export const stalledProposals = (model) =>
  proposalsOf(model).filter(({ state }) => state === 'running');

function unstall(model, { proposal: id, applies }) {
  const proposal = model.proposals[id];
  return {
    success: 'done',
    effect: () => (applies ? complete(model, proposal) : compensate(model, proposal, 'failed')),
  };
}

function approveWave(model, { fleet, user }) {
  const { approval, rollout } = model.fleets[fleet];
  return {
    refusals: {
      [OWN]: approval.deploy && user === rollout.requester,
      [FORBIDDEN]: !mayMake(model, user, { operation: 'rollout', fleet }),
    },
    success: '200',
    effect: () => serve(model, fleet, rollout.version),
  };
}

function connect(model, { agent, zone }) {
  return { success: 'done', effect: () => enroll(model, agent, zone) };
}
