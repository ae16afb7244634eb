import { agentsOf, destinationOf, fleetsOf, freeAgents, isMatched } from './model.js';
import { isMembership, mayMake, proposalsOf, sidesOf, sourceOf, suitorsOf } from './model.js';

// Which changes wait for a second user, and when one of them has gone stale.

export function needsReview(model, change) {
  const { approval } = model.fleets[change.fleet];
  if (change.operation === 'owners') return approval.membership || approval.deploy;
  if (!isMembership(change)) return approval.deploy;

  const altersOffers = change.policy !== 'keep' || change.operation === 'set_rules';
  return [...sidesOf(change), ...gainersFrom(model, change)]
    .map((name) => model.fleets[name].approval)
    .some(({ membership, deploy }) => membership || (deploy && altersOffers));
}

/** New rules also touch a fleet in whose favour they settle a conflict. */
function gainersFrom(model, { operation, fleet, zones }) {
  if (operation !== 'set_rules') return [];
  const fleets = [...rivalsOf(model, fleet), { name: fleet, zones }];
  const suitors = freeAgents(model).map((agent) => suitorsOf(agent, fleets));
  return suitors.filter((names) => names.length === 1).flat();
}

const rivalsOf = (model, fleet) => fleetsOf(model).filter(({ name }) => name !== fleet);

export function overlaps(model, { fleet, zones }, agents = agentsOf(model)) {
  return agents
    .filter((agent) => isMatched(agent, { name: fleet, zones }))
    .some((agent) => suitorsOf(agent, rivalsOf(model, fleet)).length > 0);
}

/** What a proposal takes as given. */
export function premisesOf(model, change, targets) {
  const { operation, policy } = change;
  const fleet = model.fleets[change.fleet];
  if (operation === 'owners') return { settings: [...fleet.owners] };
  if (!isMembership(change)) return { default: fleet.serves };

  const agents = targets.map((name) => model.agents[name]);
  const usesRules = operation === 'set_rules' || sourceOf(change) !== null;
  const usesDefault = ['deploy', 'follow'].includes(policy) && targets.length > 0;
  return {
    // An owner that has come back has changed all the same.
    owner: agents.map((agent) => [...agent.formerFleets, agent.fleet]),
    rules: usesRules ? [...fleet.zones] : null,
    default: usesDefault ? model.fleets[destinationOf(change)].serves : null,
  };
}

/** Empty while it is fresh. */
export function causesOfStaleness(model, { change, targets, premises, requester, knownAgents }) {
  const present = premisesOf(model, change, targets);
  const causes = Object.keys(premises).filter(
    (name) => JSON.stringify(present[name]) !== JSON.stringify(premises[name]),
  );
  if (!mayMake(model, requester, change)) causes.push('authority');

  const agents = knownAgents.map((name) => model.agents[name]);
  if (change.operation === 'set_rules' && overlaps(model, change, agents)) causes.push('overlap');
  return causes;
}

export const isStale = (model, proposal) => causesOfStaleness(model, proposal).length > 0;

export const waitingProposals = (model) =>
  proposalsOf(model).filter(({ state }) => state === 'waiting_approval');

/**
 * The server also looks for stale proposals in the background, so one that was stale for a moment
 * may or may not have been ended.
 */
export function noteStaleness(model) {
  for (const proposal of waitingProposals(model)) {
    proposal.hasBeenStale ||= isStale(model, proposal);
  }
}
