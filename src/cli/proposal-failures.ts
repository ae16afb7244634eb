import type { ProposalTargetView, ProposalView } from '../api/views/proposal.js';
import { path, type Api } from './client.js';
import { stepFailures } from './operators/display.js';
import { errorOf } from './proposal-display.js';
import { failureLinesOf } from './rollout-display.js';

/** A line for each error, with the agents that have it. */
export async function readFailures(api: Api, proposal: ProposalView): Promise<string[]> {
  const { id, counts, targets, steps } = proposal;
  if (steps) return stepFailures(steps);
  // The proposal itself holds only its first targets.
  const harmed = new Map(targets.map((target) => [target.agent, target]));
  for (const outcome of ['failed', 'rollback_failed'] as const) {
    if (counts[outcome] === 0) continue;
    const page = await api.list<ProposalTargetView>(path`/proposals/${id}/targets`, { outcome });
    for (const target of page.items) harmed.set(target.agent, target);
  }
  return failureLinesOf(
    [...harmed.values()].flatMap((target) => {
      const error = errorOf(target);
      return error === null ? [] : { name: target.name, error };
    }),
  );
}
