import { clockOf } from '../say.js';

/** Rollouts and moves end as their agents' health demands, and no agent is sent back otherwise. */
export function checkOutcomes({ rollouts, moves, versions, agents, stored }) {
  const good = new Map(versions.filter(({ isBad }) => !isBad).map((each) => [each.label, each]));
  return [
    ...rollouts.flatMap((rollout) => checkRollout(rollout, stored.rollouts[rollout.id])),
    ...moves.flatMap((move) => checkMove(move, stored.proposals[move.id])),
    ...agents.flatMap((agent) => checkNeverBack(agent, good)),
  ];
}

function checkRollout({ id, label, isBad }, shown) {
  const due = isBad ? 'rolled_back' : 'completed';
  if (shown?.state === due) return [];
  return `Rollout ${id} of ${label} is ${shown?.state}, not ${due}: ${shown?.reason}`;
}

function checkMove({ id, mustFail }, shown) {
  const due = mustFail ? 'failed' : 'completed';
  if (shown?.state !== due) return `Move ${id} is ${shown?.state}, not ${due}: ${shown?.reason}`;
  // In a move that has to fail, only the last agent is at fault.
  const { failed, rollback_failed: stranded } = shown.counts;
  if (failed === Number(mustFail) && stranded === 0) return [];
  return `Move ${id} ended with ${JSON.stringify(shown.counts)}.`;
}

/** Of one fleet's good versions, an agent never gets an older after a newer. */
function checkNeverBack({ name, offers }, good) {
  const newest = {};
  return offers.flatMap(({ label, at }) => {
    const version = good.get(label);
    if (!version) return [];
    const before = newest[version.fleet];
    if (before?.number > version.number) {
      return `${name} was sent back from ${before.label} to ${label} at ${clockOf(at)}.`;
    }
    newest[version.fleet] = version;
    return [];
  });
}
