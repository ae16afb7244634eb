// Gathers all that the checks need into plain data: the run's history, what the agents say, and
// under `stored` what Tidegate says.
import { labelOf } from '../test/support/configs.js';

/** Enough for the check of convergence. */
export async function readPresent({ history, population, requester, cluster }) {
  const stored = { agents: await requester.list('/agents') };
  const processes = await Promise.all(Object.values(cluster.nodes).map(probe));
  return { ...history, agents: population.hosts.map(testimonyOf), processes, stored };
}

export async function readRecord(run) {
  const { history, requester } = run;
  const record = await readPresent(run);
  const stored = { ...record.stored, versions: {}, rollouts: {}, proposals: {} };
  for (const { id } of history.versions) {
    stored.versions[id] = await requester.get(`/versions/${id}`);
  }
  for (const { id } of history.rollouts) {
    const rollout = await requester.get(`/rollouts/${id}`);
    const targets = await requester.list(`/rollouts/${id}/targets`);
    stored.rollouts[id] = rollout && { ...rollout, targets };
  }
  for (const { id } of history.moves) {
    stored.proposals[id] = await requester.get(`/proposals/${id}`);
  }
  stored.verification = await requester.get('/audit/verify');
  stored.audit = (await requester.list('/audit')).toReversed();
  return { ...record, stored };
}

function testimonyOf({ agent, refuses, ...host }) {
  const { connected, running, lastError } = agent;
  return { ...host, connected, running: labelOf(running), lastError: lastError?.message };
}

async function probe({ name, server }) {
  if (!server.isRunning) return { name, trouble: 'It has crashed.' };
  try {
    const answer = await fetch(`${server.origin}/readyz`, { signal: AbortSignal.timeout(10_000) });
    const text = await answer.text();
    return { name, trouble: answer.ok ? undefined : text };
  } catch (error) {
    return { name, trouble: error.message };
  }
}
