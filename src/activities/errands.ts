import { Context } from '@temporalio/activity';
import { runAsSystem } from '../commands/transaction.js';
import { recordCall, recordLookups } from '../commands/upgrades/errands.js';
import type { Errand } from '../domain/rollout/standing.js';
import { isUpgrade, isWanted, type UpgradeRollout } from '../domain/upgrade/model.js';
import { callId, callPayload } from '../domain/upgrade/webhook.js';
import type { Courier } from '../integrations/courier.js';
import { findPackage, type Finder } from '../integrations/packages.js';
import type { Database } from '../store/database.js';
import { getRollout } from '../store/rollouts.js';
import { readCallees } from '../store/upgrades.js';
import { attend } from './attend.js';

/** The rest wait for the next round, so that the rollout keeps judging its agents. */
const LOOKUPS_AT_ONCE = 16;

export type ErrandActivities = Record<Errand, (rolloutId: string) => Promise<void>>;

interface Means extends Omit<Finder, 'cancelled'> {
  database: Database;
  courier: Courier;
  publicUrl: string;
}

/** What a rollout of a collector version asks of other servers. */
export function errandActivities(means: Means): ErrandActivities {
  const { database, courier, publicUrl } = means;

  async function findPackages({ id, upgrade }: UpgradeRollout): Promise<void> {
    const finder = { ...means, cancelled: Context.current().cancellationSignal };
    const wanted = upgrade.packages.filter(isWanted).slice(0, LOOKUPS_AT_ONCE);
    const results = await Promise.all(
      wanted.map((asset) => findPackage(upgrade.settings, asset, finder)),
    );
    await runAsSystem(database, (tx) => recordLookups(tx, id, results));
  }

  async function callExecutor(rollout: UpgradeRollout): Promise<void> {
    const { id, upgrade } = rollout;
    const [call] = upgrade.calls;
    if (!call) return;
    const callees = await readCallees(database.manager, rollout, call);
    const request = {
      deliveryId: callId(rollout, call),
      webhook: upgrade.settings.webhook ?? '',
      payload: callPayload(rollout, call, callees, `${publicUrl}/rollouts/${id}`),
    };
    const cancelled = Context.current().cancellationSignal;
    const outcome = callees.length > 0 ? await courier.callExecutor(request, cancelled) : null;
    const agents = callees.map((callee) => callee.id);
    await runAsSystem(database, (tx) => recordCall(tx, id, { call, agents, outcome }));
  }

  async function run(
    id: string,
    errand: (rollout: UpgradeRollout) => Promise<void>,
  ): Promise<void> {
    const rollout = await getRollout(database.manager, id);
    if (isUpgrade(rollout)) await errand(rollout);
  }

  return {
    findPackages: (id) => attend(run(id, findPackages)),
    callExecutor: (id) => attend(run(id, callExecutor)),
  };
}
