import { targetsOf } from './model-answers.js';
import { overlaps } from './model-review.js';
import { agentsOf, destinationOf, fleetsOf, ROLES, ZONES } from './model.js';

// Changes that somebody might ask for. Most are valid, so that the run gets somewhere.

const POLICIES = {
  add: ['keep', 'deploy', 'follow'],
  move: ['keep', 'deploy', 'follow', 'restore'],
  remove: ['keep', 'restore'],
  set_rules: ['keep', 'deploy', 'follow'],
};

const fleetNames = (model) => Object.keys(model.fleets);

const toggled = (items, item) =>
  items.includes(item) ? items.filter((each) => each !== item) : [...items, item].sort();

/** Adds, moves or removes this agent, and maybe others of its fleet. */
export function aTransferOf(agent, { model, random }) {
  const source = random.chance(0.93) ? agent.fleet : random.pick([null, ...fleetNames(model)]);
  const peers = agentsOf(model).filter((each) => each !== agent && each.fleet === agent.fleet);
  const company = random.chance(0.5) ? random.some(peers, 2) : [];
  const agents = [...company, agent].map(({ name }) => name);
  const other = random.pick(fleetNames(model).filter((name) => name !== source));

  const route = routeOf(source, other, random);
  return { ...route, agents, policy: random.pick(POLICIES[route.operation]) };
}

function routeOf(source, other, random) {
  if (source === null) return { operation: 'add', fleet: other };
  if (random.chance(0.35)) return { operation: 'remove', fleet: source };
  return { operation: 'move', fleet: source, to: other };
}

export function aRulesChange({ model, random }) {
  const { name, zones } = random.pick(fleetsOf(model));
  const choices = ZONES.map((zone) => ({ fleet: name, zones: toggled(zones, zone) }));
  const disjoint = choices.filter((choice) => !overlaps(model, choice));
  const choice = (random.chance(0.85) && random.pick(disjoint)) || random.pick(choices);
  return { operation: 'set_rules', ...choice, policy: random.pick(POLICIES.set_rules) };
}

/** Has a membership change deploy a named version, on which one target may fail or stall. */
export function withVersion(change, { model, random, id }) {
  const destination = model.fleets[destinationOf(change)];
  const targets = targetsOf(model, change);
  if (!destination || targets.length === 0) return change;

  const deploying = { ...change, policy: 'deploy', version: `v${id}` };
  const fates = change.operation === 'set_rules' ? ['refuse'] : ['refuse', 'stall'];
  const fate = random.pick([...fates, 'apply']);
  if (fate === 'apply') return { ...deploying, version: random.pick(destination.hasServed) };
  // The last, so that all of them have their new owner while it stalls.
  return { ...deploying, fate, culprit: fate === 'stall' ? targets.at(-1) : random.pick(targets) };
}

export function aDeploy({ model, random, id }, fleet = random.pick(fleetNames(model))) {
  return { operation: 'deploy', fleet, version: `v${id}` };
}

export function aRollout(draw) {
  return { ...aDeploy(draw), operation: 'rollout', waitsForWave: draw.random.chance(0.7) };
}

export function anOwnersChange({ model, random }, fleet = random.pick(fleetNames(model)), user) {
  const viewers = Object.keys(ROLES).filter((name) => ROLES[name] === 'viewer');
  const owners = toggled(model.fleets[fleet].owners, user ?? random.pick(viewers));
  return { operation: 'owners', fleet, owners };
}
