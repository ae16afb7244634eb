import { after } from '../../domain/duration.js';
import type { Outcome } from '../../domain/notification/model.js';
import { isUpgrade, isWanted, lookupOf, newCall } from '../../domain/upgrade/model.js';
import type { ExecutorCall, PackageLookup, UpgradeRollout } from '../../domain/upgrade/model.js';
import { AGENTS_PER_CALL, callId, nextTryInMs } from '../../domain/upgrade/webhook.js';
import { lockRollout, saveRollout } from '../../store/rollouts.js';
import { failUntold } from '../../store/upgrades.js';
import { rolloutScope } from '../rollouts/transitions.js';
import type { Tx } from '../transaction.js';

// What came of a request to another server. A decision may have overtaken it meanwhile.

export function recordLookups(tx: Tx, id: string, results: PackageLookup[]): Promise<void> {
  return amend(tx, id, (rollout) => {
    for (const result of results) {
      const lookup = lookupOf(rollout.upgrade, result);
      if (!lookup || !isWanted(lookup)) continue;
      Object.assign(lookup, result);
      // What was installed can then be shown long after the mirror has changed.
      if (result.file) tx.audit('rollout.package_found', rolloutScope(rollout), { after: result });
    }
  });
}

interface MadeCall {
  call: ExecutorCall;
  agents: string[];
  /** Null if the call concerned nobody any more, and was not made. */
  outcome: Outcome | null;
}

export function recordCall(tx: Tx, id: string, made: MadeCall): Promise<void> {
  return amend(tx, id, async (rollout) => {
    const { upgrade } = rollout;
    const { call, agents, outcome } = made;
    if (outcome?.kind === 'delivered') auditCall(tx, 'rollout.executor_called', rollout, made);
    const [due, ...later] = upgrade.calls;
    if (!due || callId(rollout, due) !== callId(rollout, call)) return;

    if (outcome === null || outcome.kind === 'delivered') {
      const rest = { ...newCall(call.action, call.attempt, tx.now), after: agents.at(-1) ?? null };
      upgrade.calls = agents.length === AGENTS_PER_CALL ? [rest, ...later] : later;
      return;
    }
    const error = `The executor could not be called. ${outcome.error}`;
    const tries = due.tries + 1;
    const waitMs = nextTryInMs(tries, outcome);
    if (waitMs !== undefined) {
      Object.assign(due, { tries, error, dueAt: after(tx.now, waitMs).toISOString() });
      return;
    }
    upgrade.calls = later;
    auditCall(tx, 'rollout.executor_failed', rollout, made);
    if (call.action === 'rollback') upgrade.rollbackError = error;
    else tx.touch('agents', await failUntold(tx.db, id, call, error));
  });
}

function auditCall(tx: Tx, event: string, rollout: UpgradeRollout, made: MadeCall): void {
  const { call, agents, outcome } = made;
  const { webhook } = rollout.upgrade.settings;
  const details = { webhook, action: call.action, call: callId(rollout, call), ...outcome };
  tx.audit(event, { ...rolloutScope(rollout), agents }, { after: details });
}

async function amend(
  tx: Tx,
  id: string,
  change: (rollout: UpgradeRollout) => void | Promise<void>,
): Promise<void> {
  const { rollout } = await lockRollout(tx.db, id);
  if (!isUpgrade(rollout)) return;
  await change(rollout);
  await saveRollout(tx.db, rollout);
}
