import { expect } from 'vitest';
import { offersOf } from './configs.js';
import { aFleet } from './fleet.js';
import { propose } from './proposals.js';
import { aScript } from './rollouts.js';
import { eventually } from './until.js';

// One move, and what has to come of it however its workflow is disturbed.

export const AGENT_ERROR = 'cannot parse a-telltale-error';

const FILED = ['proposal.create 0,1,2,3', 'proposal.waiting_approval'];
const STARTED = [...FILED, 'proposal.approve', 'proposal.started'];
const handovers = (...agents) =>
  agents.flatMap((agent) => [`fleet.leave ${agent}`, `fleet.join ${agent}`]);

/** By final state. In `audit`, a number is an agent's place among the targets. */
export const ENDINGS = {
  completed: {
    state: 'completed',
    outcomes: Array(4).fill('completed'),
    offers: Array(4).fill(['old', 'new']),
    agents: Array(4).fill({ owner: 'destination', claimedBy: null }),
    audit: [...STARTED, ...handovers(0, 1, 2, 3), 'proposal.completed'],
  },
  failed: {
    state: 'failed',
    outcomes: ['restored', 'restored', 'failed', 'not_started'],
    offers: [...Array(3).fill(['old', 'new', 'old']), ['old']],
    agents: Array(4).fill({ owner: 'source', claimedBy: null }),
    audit: [
      ...STARTED,
      ...handovers(0, 1, 2),
      'proposal.compensating',
      ...handovers(2, 1, 0),
      'proposal.failed',
    ],
  },
  expired: {
    state: 'expired',
    outcomes: Array(4).fill('not_started'),
    offers: Array(4).fill(['old']),
    agents: Array(4).fill({ owner: 'source', claimedBy: null }),
    audit: [...FILED, 'proposal.expired'],
  },
};

/**
 * A proposal, waiting for review, to move four agents one by one from `old` to `new`. If its
 * `ending` is `failed`, the third refuses. The second hangs on the config that `hangsOn` names.
 */
export async function aReviewedMove(stack, { ending, hangsOn }) {
  const { api } = stack;
  const slow = aScript({});
  const third = aScript(ending === 'failed' ? { new: { fail: AGENT_ERROR } } : {});
  const specs = [{}, { behaviour: slow.behaviour }, { behaviour: third.behaviour }, {}];
  const from = await aFleet(stack, { agents: specs, running: 'old' });
  const to = await aFleet(stack, { running: 'new', approval: { membership: true } });
  if (hangsOn) slow.outcomes[hangsOn] = 'hang';

  const { agents } = from;
  const reviewer = await stack.user('admin');
  const request = { fleet: from, to, agents, configPolicy: 'deploy' };
  const proposal = await propose(api, 'move', request);
  const sides = { [from.name]: 'source', [to.name]: 'destination' };

  async function standingOf({ id }) {
    const { fleet, claimedBy } = await api.get(`/agents/${id}`);
    return { owner: sides[fleet], claimedBy };
  }

  return {
    from,
    to,
    proposal,
    approve: () => proposal.approveAs(reviewer),
    finishHanging: () => slow.finish(agents[1]),
    /** The step that is due. */
    async position() {
      const sql = 'SELECT phase, batch FROM proposals WHERE id = $1';
      return (await stack.sql(sql, [proposal.id]))[0];
    },
    /** Waits for the end, and describes it as `ENDINGS` does. */
    async ending() {
      const { state } = await proposal.reaches({ endedAt: expect.any(String) });
      return {
        state,
        outcomes: await proposal.outcomes(),
        offers: agents.map(offersOf),
        agents: await Promise.all(agents.map(standingOf)),
        audit: await auditOf(stack, proposal, agents),
      };
    },
  };
}

/** Not from its evidence, which would leave out an event that came after the end. */
async function auditOf(stack, { id }, agents) {
  const events = await stack.sql(
    `SELECT action, agents::text[] FROM audit_events
     WHERE subject = $1 OR after ->> 'proposal' = $2 ORDER BY seq`,
    [`proposal/${id}`, id],
  );
  const placeOf = (agentId) => agents.findIndex((agent) => agent.id === agentId);
  return events.map((event) => `${event.action} ${event.agents.map(placeOf)}`.trim());
}

/** Waits until the workflow has nothing to do but wait for a signal or a timer. */
export function isWaiting(workflow) {
  return eventually(async () => {
    const { events } = await workflow.fetchHistory();
    expect(events.at(-1).timerStartedEventAttributes).toBeTruthy();
  });
}
