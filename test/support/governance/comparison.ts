import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { eventually } from '../until.js';
import { agentsOf, fleetsOf, proposalsOf } from './model.js';

/** Waits until the server and the agents stand where one of these models does, and returns that. */
export function matchingModel(system, models) {
  return eventually(async () => {
    const actual = await viewOfSystem(system);
    const match = models.find((model) => isDeepStrictEqual(viewOfModel(model), actual));
    if (!match) expect(actual).toEqual(viewOfModel(models[0]));
    return match;
  });
}

const byName = (items, view) => Object.fromEntries(items.map((item) => [item.name, view(item)]));

function viewOfModel(model) {
  const running = proposalsOf(model).filter(({ state }) => state === 'running');
  return {
    executing: running.map(({ id }) => id).sort(),
    fleets: byName(fleetsOf(model), ({ owners, zones, serves, rollout }) => {
      return { owners, zones, serves, rollout: rollout && 'waiting_approval' };
    }),
    agents: byName(agentsOf(model), ({ fleet, excluded, isClaimed, runs }) => {
      return { fleet, excluded, isClaimed, runs, isAtRest: true };
    }),
  };
}

async function viewOfSystem(system) {
  const list = async (path) => (await system.api.get(path)).items;
  // Workflows first: once they rest, what is read afterwards is no passing state.
  const [proposals, rollouts] = await Promise.all([
    list('/proposals?live=true&limit=1000'),
    list('/rollouts?live=true'),
  ]);
  const [fleets, agents] = await Promise.all([list('/fleets'), list('/agents?limit=1000')]);

  const executing = proposals.filter(({ state }) => state !== 'waiting_approval');
  return {
    executing: executing.map(({ id }) => keyOf(system.proposals, (each) => each.id === id)).sort(),
    fleets: byName(fleets, ({ name, owners, rules, defaults }) => ({
      owners,
      zones: rules.map(({ match }) => match.zone),
      serves: keyOf(system.versions, (id) => id === defaults.otelcol),
      rollout: rollouts.find(({ fleet }) => fleet === name)?.state ?? null,
    })),
    agents: byName(agents, ({ name, fleet, excludedFrom, claimedBy, config }) => ({
      fleet,
      excluded: excludedFrom.toSorted(),
      isClaimed: claimedBy !== null,
      runs: labelOf(system.agents[name].running),
      isAtRest: claimedBy !== null || ['none', 'applied'].includes(config.status),
    })),
  };
}

/** By its structure, since a restored config is the collector's rendering and not the saved text. */
function labelOf(text) {
  return parse(text).processors.attributes.actions[0].value;
}

function keyOf(object, test) {
  return Object.keys(object).find((key) => test(object[key]));
}
