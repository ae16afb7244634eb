import { expect } from 'vitest';
import { labelOf, offersOf } from '../configs.js';
import { eventually } from '../until.js';

/** All that approvals protect, by the names that the world gives its fleets and agents. */
export async function observe(world) {
  return summaryOf(world, await readLists(world));
}

/** Waits until each agent has answered what it is offered, so that nothing is still under way. */
export function observeAtRest(world) {
  return eventually(async () => {
    const lists = await readLists(world);
    const observed = summaryOf(world, lists);
    expect(lists.agents.filter(isUnderWay)).toEqual([]);
    for (const [name, { isHeld, desired, received }] of Object.entries(observed.offers)) {
      if (!isHeld) continue;
      // Its last good version follows the failure a moment later.
      const { files } = await world.caller.get(`/versions/${desired}`);
      expect(received.at(-1), name).not.toBe(labelOf(files[0].body));
    }
    return observed;
  });
}

const isUnderWay = ({ config }) => config.status === 'pending' || config.status === 'applying';

/** Lists, since a request for each agent after each attempt would take minutes. */
async function readLists({ caller, agents: known }) {
  const ids = Object.values(known).map(({ id }) => id);
  const paths = [`/agents?match=id=${ids.join('|')}`, '/fleets?limit=1000', '/rollouts?live=true'];
  const [agents, fleets, rollouts] = await Promise.all(paths.map((path) => caller.get(path)));
  return { agents: agents.items, fleets: fleets.items, rollouts: rollouts.items };
}

function summaryOf(world, { agents, fleets, rollouts }) {
  const shownFleet = ({ name }) => fleets.find((fleet) => fleet.name === name);
  const shownAgent = ({ id }) => agents.find((agent) => agent.id === id);
  return {
    settings: mapValues(world.fleets, (fleet) => settingsOf(shownFleet(fleet))),
    deliveries: mapValues(world.fleets, (fleet) => deliveryOf(shownFleet(fleet), rollouts)),
    membership: mapValues(world.agents, (agent) => membershipOf(shownAgent(agent))),
    offers: mapValues(world.agents, (agent) => offerOf(shownAgent(agent), agent)),
  };
}

function settingsOf({ rules, approval, rollout, bridge, exportTap }) {
  return { rules, approval, rollout, bridge, exportTap };
}

/** A rollout that has been set going shows here before any offer changes. */
function deliveryOf({ name, defaults }, rollouts) {
  const own = rollouts.filter(({ fleet }) => fleet === name);
  return { defaults, rollouts: own.map(({ state, wave }) => ({ state, wave })) };
}

/** A proposal that has been set going shows as a claim before any owner changes. */
function membershipOf({ fleet, excludedFrom, claimedBy }) {
  return { fleet, excludedFrom, claimedBy };
}

function offerOf({ config }, simulated) {
  return {
    desired: config.desired,
    isHeld: config.status === 'degraded' || config.status === 'failed',
    received: offersOf(simulated).filter((label, index, all) => label !== all[index - 1]),
  };
}

function mapValues(object, map) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));
}
