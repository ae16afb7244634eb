import type { Judgement } from '../../domain/rollout/evidence.js';
import type { TargetState } from '../../domain/rollout/model.js';
import { judgeDowngrade, judgeUpgrade } from '../../domain/upgrade/judge.js';
import type { UpgradeRollout } from '../../domain/upgrade/model.js';
import type { ObservedTarget } from '../../store/evidence.js';
import { withdrawOrders } from '../../store/package-orders.js';
import { readObservedUpgrades } from '../../store/upgrades.js';
import { judgeMember, type Judged } from '../rollouts/hearing.js';
import type { Tx } from '../transaction.js';

function obstacleOf({ kind }: ObservedTarget): string | undefined {
  return kind === 'collector' ? undefined : `Its kind is now ${kind}, not collector.`;
}

export async function hearUpgrades(tx: Tx, rollout: UpgradeRollout): Promise<Judged[]> {
  const terms = { policy: rollout.policy, executor: rollout.upgrade.settings.executor };
  const targets = await readObservedUpgrades(tx.db, rollout, 'forward');
  const judged = targets.map((target) => ({
    target,
    ...judgeMember(target, obstacleOf, () => judgeUpgrade(target, target, terms)),
  }));
  // One that has been given up on must not install when it comes back, with nobody watching.
  const givenUp = changedTo(judged, ['failed', 'unverified']);
  tx.touch('agents', await withdrawOrders(tx.db, rollout.id, givenUp));
  return tellGateways(tx, judged);
}

export async function hearDowngrades(tx: Tx, rollout: UpgradeRollout): Promise<Judged[]> {
  const { settings, calls, rollbackError: error } = rollout.upgrade;
  const terms = { policy: rollout.policy, executor: settings.executor };
  const rollback = { at: rollout.rollbackAt ?? tx.now, isUntold: calls.length > 0, error };
  const targets = await readObservedUpgrades(tx.db, rollout, 'back');
  const judged = targets.map((target) => {
    const isGone = !target.isMember || obstacleOf(target) !== undefined;
    const judgement: Judgement = isGone
      ? { state: 'departed' }
      : judgeDowngrade(target, target, terms, rollback);
    return { target, ...judgement };
  });
  return tellGateways(tx, judged);
}

/** They have to know whether an upgrade is still under way, to blame an illness on the right change. */
function tellGateways(tx: Tx, judged: Judged[]): Judged[] {
  tx.touch('agents', changedTo(judged));
  return judged;
}

function changedTo(judged: Judged[], states?: TargetState[]): string[] {
  return judged
    .filter(({ target, state }) => state !== target.state && (states?.includes(state) ?? true))
    .map(({ target }) => target.agentId);
}
