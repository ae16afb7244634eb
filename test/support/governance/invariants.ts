import { expect } from 'vitest';
import { proposalsOf } from './model.js';

// What must hold of the whole run, judged by the server's own records.

const EITHER = ({ membership, deploy }) => membership || deploy;

/** By action: whether a fleet with these settings governs it. */
const GOVERNED = {
  'fleet.deploy': ({ deploy }) => deploy,
  'rollout.start': ({ deploy }) => deploy,
  'fleet.update': EITHER,
  'fleet.set_rules': EITHER,
  'fleet.join': governsHandover,
  'fleet.leave': governsHandover,
};

/** Oldest first, from the end of the set-up on. */
export async function readAudit({ api, lastSetUpEvent }) {
  const events = [];
  let cursor = '';
  do {
    const { items, next } = await api.get(`/audit?outcome=succeeded&limit=1000${cursor}`);
    events.push(...items);
    cursor = next && `&cursor=${encodeURIComponent(next)}`;
  } while (cursor);
  return events.filter(({ seq }) => seq > lastSetUpEvent).reverse();
}

export async function expectOneOwnerAtATime({ api }, events) {
  const owners = new Map();
  for (const { seq, action, fleets, agents } of events) {
    if (action !== 'fleet.join' && action !== 'fleet.leave') continue;
    const [fleet] = fleets;
    const [from, to] = action === 'fleet.join' ? [null, fleet] : [fleet, null];
    for (const agent of agents) {
      expect(owners.get(agent) ?? null, `the owner of ${agent} at event ${seq}`).toBe(from);
      owners.set(agent, to);
    }
  }
  for (const { id, name, fleet } of (await api.get('/agents?limit=1000')).items) {
    expect(fleet, `the owner of ${name}`).toBe(owners.get(id) ?? null);
  }
}

/** Each has ended as the model says, and one that was stale, rejected or left waiting did nothing. */
export async function expectOnlyFreshProposalsRan(system, model, events) {
  for (const { id, state, requester, reviewer, targets, hasBeenStale } of proposalsOf(model)) {
    const title = `the proposal of step ${id}`;
    const shown = await system.api.get(`/proposals/${system.proposals[id].id}`);
    const mayHaveLapsed = state === 'waiting_approval' && hasBeenStale;
    expect(mayHaveLapsed ? [state, 'stale'] : [state], title).toContain(shown.state);
    expect(shown, title).toMatchObject({ requester, reviewer });
    expect(shown.targets.map(({ name }) => name).sort(), title).toEqual(targets.toSorted());

    if (!['stale', 'rejected', 'waiting_approval'].includes(shown.state)) continue;
    expect(shown.counts.not_started, title).toBe(targets.length);
    const deeds = events.filter(
      ({ action, after }) => action in GOVERNED && after.proposal === shown.id,
    );
    expect(deeds, title).toEqual([]);
  }
}

function governsHandover({ membership, deploy }, { by }, change) {
  // The rule that takes an agent has had its own review.
  if (by === 'rule') return false;
  return membership || (deploy && change?.policy !== 'keep');
}

export function expectGovernedChangesApproved(system, model, events) {
  const proposals = Object.values(system.proposals);
  const actorBefore = (seq, action, id) =>
    events.find(
      (each) => each.seq < seq && each.action === action && each.subject === `proposal/${id}`,
    )?.actor;

  for (const { seq, action, fleets, after } of events) {
    if (!(action in GOVERNED)) continue;
    const change = proposals.find(({ id }) => id === after.proposal)?.change;
    if (!GOVERNED[action](model.fleets[fleets[0]].approval, after, change)) continue;

    const reviewer = actorBefore(seq, 'proposal.approve', after.proposal);
    const title = `the reviewer of event ${seq}, ${action}`;
    expect(reviewer, title).toBeDefined();
    expect(reviewer, title).not.toBe(actorBefore(seq, 'proposal.create', after.proposal));
  }
}
