import { toMillis } from '../../domain/duration.js';
import type { Policy } from '../../domain/rollout/policy.js';
import { UpgradeScreening } from '../../domain/upgrade/screening.js';
import type { CollectorSettings } from '../../domain/upgrade/settings.js';
import type { Db } from '../../store/database.js';
import { readHosts } from '../../store/upgrades.js';

interface Terms {
  version: string;
  policy: Policy;
  upgrade: { settings: CollectorSettings };
}

export async function screenHosts(
  db: Db,
  { version, policy, upgrade }: Terms,
  agents: { id: string }[],
): Promise<UpgradeScreening> {
  const ids = agents.map(({ id }) => id);
  const hosts = await readHosts(db, ids, toMillis(policy.offlineGrace));
  return new UpgradeScreening(hosts, version, upgrade.settings);
}
