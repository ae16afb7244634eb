import { after } from '../../domain/duration.js';
import type { Outcome } from '../../domain/notification/model.js';
import { isUpgrade, isWanted, lookupOf } from '../../domain/upgrade/model.js';
import type { ExecutorCall, PackageLookup, UpgradeRollout } from '../../domain/upgrade/model.js';
import { callId, nextTryInMs } from '../../domain/upgrade/webhook.js';
import { lockRollout, saveRollout } from '../../store/rollouts.js';
import { failAdmission } from '../../store/upgrades.js';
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

/** `outcome` is null if the call concerned nobody any more, and was not made. */
export function recordCall(
  tx: Tx,
  id: string,
  made: ExecutorCall & { agents: string[] },
  outcome: Outcome | null,
): Promise<void> {
  return amend(tx, id, async (rollout) => {
    const { upgrade } = rollout;
    const { action, attempt, agents } = made;
    const audit = (event: string, error?: string): void => {
      const details = { action, call: callId(rollout, made), webhook: upgrade.settings.webhook };
      tx.audit(event, { ...rolloutScope(rollout), agents }, { after: { ...details, error } });
    };
    if (outcome?.kind === 'delivered') audit('rollout.executor_called');

    const [call] = upgrade.calls;
    if (call?.attempt !== attempt) return;
    if (outcome === null || outcome.kind === 'delivered') return void upgrade.calls.shift();

    const error = `The executor could not be called. ${outcome.error}`;
    const waitMs = nextTryInMs(++call.tries, outcome);
    if (waitMs !== undefined) {
      return void Object.assign(call, { error, dueAt: after(tx.now, waitMs).toISOString() });
    }
    upgrade.calls.shift();
    audit('rollout.executor_failed', outcome.error);
    if (action === 'rollback') upgrade.rollbackError = error;
    else tx.touch('agents', await failAdmission(tx.db, id, attempt, error));
  });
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
