import { platformOf } from '../../domain/upgrade/assets.js';
import { isWanted, lookupOf, newCall, orderOf } from '../../domain/upgrade/model.js';
import type { UpgradeRollout } from '../../domain/upgrade/model.js';
import { placeOrders, withdrawOrders } from '../../store/package-orders.js';
import { readAdmitted } from '../../store/upgrades.js';
import type { Tx } from '../transaction.js';
import { screenHosts } from './screening.js';

/** Packages go out on commit. A webhook is called by the workflow, and a person reads the list. */
export async function sendBack(tx: Tx, rollout: UpgradeRollout, attempt: number): Promise<void> {
  const { id: rolloutId, fleet, upgrade } = rollout;
  const admitted = await readAdmitted(tx.db, rollout);
  const { hosts } = await screenHosts(tx.db, rollout, admitted);
  // An updater may have been replaced since the admission.
  const present = new Map(hosts.map(({ id, installer }) => [id, installer]));
  // Also for those that have left, since a failed move returns them.
  const orders = admitted.flatMap(({ id: agentId, fallbackVersion: version, ...host }) => {
    if (host.installer === null || host.isOvertaken) return [];
    const installer = present.get(agentId) ?? host.installer;
    const platform = platformOf(host.os, host.arch);
    const file = (platform && lookupOf(upgrade, { ...platform, version })?.file) ?? null;
    return {
      ...orderOf({ rolloutId, version, file }, attempt),
      agentId,
      installer,
      fleet,
      attempt,
    };
  });
  const installers = await placeOrders(tx.db, orders);
  tx.touch('agents', [...admitted.map(({ id }) => id), ...installers]);

  upgrade.packages = upgrade.packages.filter((lookup) => !isWanted(lookup));
  upgrade.calls =
    upgrade.settings.executor === 'webhook' ? [newCall('rollback', attempt, tx.now)] : [];
}

/** Only a rollback leaves its orders standing, for the hosts that were away. */
export async function standDown(tx: Tx, rollout: UpgradeRollout): Promise<void> {
  const isRolledBack = rollout.state === 'rolled_back' || rollout.state === 'rollback_failed';
  const installers = isRolledBack ? [] : await withdrawOrders(tx.db, rollout.id);
  const admitted = await readAdmitted(tx.db, rollout);
  tx.touch('agents', [...admitted.map(({ id }) => id), ...installers]);
  rollout.upgrade.calls = [];
}
