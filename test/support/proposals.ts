import { expect } from 'vitest';
import { aFleet } from './fleet.js';
import { aScript } from './rollouts.js';
import { workflowReaches } from './until.js';

/** Agents that no fleet claims. `rule()` matches them, and no other test's. */
export async function aPool(stack, agents) {
  const pool = await aFleet(stack, { agents, rules: [] });
  const rule = (match = {}) => ({ match: { 'labels.fleet': pool.name, ...match } });
  return Object.assign(pool, { rule });
}

/** `agents` may be simulated agents or ids, and `fleet` and `to` fleets or names. */
export function requestFor(operation, { fleet, to, agents, ...rest }) {
  return {
    operation,
    fleet: fleet.name ?? fleet,
    to: to?.name ?? to,
    agents: agents?.map((agent) => agent.id ?? agent),
    ...rest,
  };
}

export async function propose(api, operation, fields) {
  return proposalHandle(api, await api.post('/proposals', requestFor(operation, fields)));
}

/** Makes a change that has to wait for approval, and returns its proposal. */
export async function held(api, method, path, body) {
  const answer = await api.call(method, path, body);
  expect(answer.status, JSON.stringify(answer.body)).toBe(202);
  return proposalHandle(api, answer.body.proposal);
}

export function proposalHandle(api, filed) {
  const { id, digest } = filed;
  const path = `/proposals/${id}`;
  const proposal = {
    id,
    path,
    digest,
    /** As it was when it was made. */
    filed,
    get: () => api.get(path),
    outcomes: async () => (await proposal.get()).targets.map(({ outcome }) => outcome),
    approveAs: (reviewer) => reviewer.post(`${path}/actions/approve`, { digest }),
    /** Returns the whole answer, be it a refusal. */
    tryApproveAs: (reviewer) => reviewer.call('POST', `${path}/actions/approve`, { digest }),
    cancel: () => api.post(`${path}/actions/cancel`),
    /** Waits for a state, or for any fields, and returns the whole proposal. */
    reaches: (expected) => workflowReaches(proposal.get, expected),
  };
  return proposal;
}

/** The fleet that each of these agents belongs to. */
export function ownersOf(api, agents) {
  return Promise.all(agents.map(async ({ id }) => (await api.get(`/agents/${id}`)).fleet));
}

/** Agents on `old`, each with a script of its own, and a destination that serves `new`. */
export async function aMove(stack, outcomes, options = {}) {
  const scripts = outcomes.map((each) => aScript(each));
  const specs = scripts.map(({ behaviour }) => ({ behaviour }));
  const from = await aFleet(stack, { agents: specs, running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const { agents } = from;
  const request = { fleet: from, to, agents, configPolicy: 'deploy', ...options };
  return { from, to, agents, scripts, start: () => propose(stack.api, 'move', request) };
}
