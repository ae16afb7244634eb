// What the documented behaviour says about ownership, as plain data. The model files import nothing
// from the server, so that they cannot share its mistakes.
//
// Users, fleets and agents go by name, versions by label, and proposals by the step that made them.
// Each rule matches one zone, which is an attribute of the agent.

export const ROLES = {
  ada: 'admin',
  ben: 'admin',
  oli: 'operator',
  uma: 'viewer',
  val: 'viewer',
  wes: 'viewer',
};

/** Two fleets start with `both`, so its agents are in conflict. None starts with `none`. */
export const ZONES = ['a', 'b', 'c', 'd', 'both', 'none'];

/** The label of the config on each agent's host. */
export const OWN_CONFIG = 'own';

export function initialModel() {
  const fleet = (name, approval, owners, zones) => [
    name,
    { name, approval, owners, zones, serves: name, hasServed: [name], rollout: null },
  ];
  return {
    fleets: Object.fromEntries([
      fleet('open', { membership: false, deploy: false }, ['uma', 'val'], ['a', 'both']),
      fleet('members', { membership: true, deploy: false }, ['uma', 'val'], ['b', 'both']),
      fleet('deploys', { membership: false, deploy: true }, ['uma', 'wes'], ['c']),
      fleet('strict', { membership: true, deploy: true }, ['val', 'wes'], ['d']),
    ]),
    agents: {},
    proposals: {},
  };
}

export const fleetsOf = (model) => Object.values(model.fleets);
export const agentsOf = (model) => Object.values(model.agents);
export const proposalsOf = (model) => Object.values(model.proposals);

export const isMembership = ({ operation }) =>
  ['add', 'move', 'remove', 'set_rules'].includes(operation);

export function sourceOf({ operation, fleet }) {
  return operation === 'move' || operation === 'remove' ? fleet : null;
}

export function destinationOf({ operation, fleet, to }) {
  if (operation === 'remove') return null;
  return operation === 'move' ? to : fleet;
}

export const sidesOf = ({ fleet, to }) => (to ? [fleet, to] : [fleet]);

/** Also whether they may review it. */
export function mayMake(model, user, change) {
  const isDelivery = change.operation === 'deploy' || change.operation === 'rollout';
  if (ROLES[user] === 'admin' || (ROLES[user] === 'operator' && isDelivery)) return true;
  return sidesOf(change).every((fleet) => model.fleets[fleet].owners.includes(user));
}

export function isMatched(agent, { name, zones }) {
  return zones.includes(agent.zone) && !agent.excluded.includes(name);
}

/** The names of the fleets whose rules match it. */
export function suitorsOf(agent, fleets) {
  return fleets.filter((fleet) => isMatched(agent, fleet)).map(({ name }) => name);
}

export function freeAgents(model) {
  return agentsOf(model).filter(({ fleet, isClaimed }) => fleet === null && !isClaimed);
}

/** Those that a deploy or a rollout reaches. */
export function unclaimedMembers(model, name) {
  return agentsOf(model).filter(({ fleet, isClaimed }) => fleet === name && !isClaimed);
}

export function enroll(model, name, zone) {
  const config = { runs: OWN_CONFIG, ranBeforeJoining: null };
  const place = { fleet: null, formerFleets: [], excluded: [], isClaimed: false };
  model.agents[name] = { name, zone, ...place, ...config };
  joinByRule(model);
}

export function joinByRule(model) {
  for (const agent of freeAgents(model)) {
    const suitors = suitorsOf(agent, fleetsOf(model));
    if (suitors.length !== 1) continue;
    const { name, serves } = model.fleets[suitors[0]];
    Object.assign(agent, { fleet: name, ranBeforeJoining: agent.runs, runs: serves });
  }
}

/** The end of a deploy or of a rollout. It lifts the pins and leaves no rollout live. */
export function serve(model, name, version) {
  const fleet = model.fleets[name];
  Object.assign(fleet, { serves: version, rollout: null });
  fleet.hasServed.push(version);
  for (const agent of unclaimedMembers(model, name)) agent.runs = version;
}
