import { causesOfStaleness } from './model-review.js';
import { fleetsOf, isMembership, proposalsOf, suitorsOf } from './model.js';

/** A run that has not met all of these proves too little. */
export const REQUIRED_CASES = [
  ...['add', 'move', 'remove', 'set_rules'].map((operation) => `completed ${operation}`),
  ...['keep', 'deploy', 'follow', 'restore'].map((policy) => `completed with ${policy}`),
  ...['deploy', 'rollout', 'owners'].map((operation) => `completed ${operation}`),
  ...['owner', 'default', 'authority'].map((cause) => `refused as stale by ${cause}`),
  'request: 409 agent_busy',
  'request: 403 forbidden',
  'approve: 403 self_approval',
  'approve: 403 forbidden',
  'refused for its digest',
  'approveWave: 200',
  'reject: 200 rejected',
  'cancel: 200 cancelled',
  'compensation',
  'join by rule',
  'conflict',
  'race with one winner',
];

/** What a turn of the run has met. */
export function casesIn(before, steps, answers, after) {
  const refusals = answers.filter((answer) => answer.startsWith('409'));
  return [
    ...steps.flatMap((step, index) => casesOfAnswer(before, step, answers[index])),
    ...proposalsOf(after)
      .filter(({ id, state }) => state !== before.proposals[id]?.state)
      .flatMap(casesOfEnding),
    ...steps.flatMap(({ agent }) => (agent ? casesOfNewcomer(after, agent) : [])),
    ...(steps.length === 2 && refusals.length === 1 && answers.some(isSuccess)
      ? ['race with one winner']
      : []),
  ];
}

const isSuccess = (answer) => answer.startsWith('2');

function casesOfAnswer(model, { kind, proposal, hasWrongDigest }, answer) {
  if (answer !== '409 stale_proposal') return [`${kind}: ${answer}`];
  if (hasWrongDigest) return ['refused for its digest'];
  const causes = causesOfStaleness(model, model.proposals[proposal]);
  return causes.map((cause) => `refused as stale by ${cause}`);
}

function casesOfEnding({ state, change, targets }) {
  if (state === 'failed') return ['compensation'];
  if (state !== 'completed') return [];
  const hasMovedAgents = isMembership(change) && targets.length > 0;
  const policies = hasMovedAgents ? [`completed with ${change.policy}`] : [];
  return [`completed ${change.operation}`, ...policies];
}

function casesOfNewcomer(model, name) {
  const agent = model.agents[name];
  if (agent.fleet !== null) return ['join by rule'];
  return suitorsOf(agent, fleetsOf(model)).length > 1 ? ['conflict'] : [];
}
