import { platformOf, type Asset } from '../../domain/upgrade/assets.js';
import { isWanted, lookupOf, newCall, orderOf } from '../../domain/upgrade/model.js';
import type { PackageLookup, Upgrade, UpgradeRollout } from '../../domain/upgrade/model.js';
import { releaseOf, type Host } from '../../domain/upgrade/screening.js';
import type { PackageOrderRow } from '../../store/entities/rollouts.js';
import type { Entrant } from '../../store/evidence.js';
import { placeOrders } from '../../store/package-orders.js';
import { nextNumber } from '../../store/sql.js';
import { saveAdmissions } from '../../store/targets.js';
import { turnAway } from '../rollouts/refusals.js';
import type { Tx } from '../transaction.js';
import { screenHosts } from './screening.js';

interface Candidate {
  entrant: Entrant;
  host: Host;
  /** The version to go back to. */
  fallback: string;
}

/** Hands the entrants to the executor. Returns false while their packages have yet to be found. */
export async function admitHosts(
  tx: Tx,
  rollout: UpgradeRollout,
  entrants: Entrant[],
): Promise<boolean> {
  const screening = await screenHosts(tx.db, rollout, entrants);
  const hosts = new Map(screening.hosts.map((host) => [host.id, host]));
  // One that was upgraded while it waited, or before a retry, still has to prove itself.
  const fit = await turnAway(tx, rollout, entrants, (entrant) => {
    const skip = screening.skipOf(entrant);
    return skip?.code === 'on_version' ? undefined : skip;
  });
  const candidates = fit.flatMap((entrant) => {
    const host = hosts.get(entrant.id);
    const fallback = host && fallbackOf(entrant, host, rollout.version);
    return host && fallback ? { entrant, host, fallback } : [];
  });

  const needed = candidates.flatMap((candidate) => assetsOf(rollout, candidate));
  if (needed.map((asset) => want(rollout.upgrade, asset)).some(isWanted)) return false;
  if (candidates.length > 0) await admit(tx, rollout, candidates);
  return true;
}

/** What it runs now, unless it has been admitted before, or has got the new version out of turn. */
function fallbackOf({ target }: Entrant, host: Host, version: string): string | null {
  const release = releaseOf(host) ?? null;
  const isFirstTime = target.attempt === null && target.holds === null;
  return isFirstTime && release !== version ? release : target.fallbackVersion;
}

/** The new package, then the old: a rollback must not have to wait for a lookup. */
function assetsOf({ version, upgrade }: UpgradeRollout, { host, fallback }: Candidate): Asset[] {
  const platform = platformOf(host.os, host.arch);
  if (upgrade.settings.executor !== 'updater' || !platform) return [];
  return [version, fallback].map((each) => ({ ...platform, version: each }));
}

function want(upgrade: Upgrade, asset: Asset): PackageLookup {
  const known = lookupOf(upgrade, asset);
  if (known) return known;
  const wanted = { ...asset, file: null, error: null };
  upgrade.packages.push(wanted);
  return wanted;
}

async function admit(tx: Tx, rollout: UpgradeRollout, candidates: Candidate[]): Promise<void> {
  const { id: rolloutId, fleet, version, upgrade } = rollout;
  const attempt = await nextNumber(tx.db, 'attempts');
  const orders: PackageOrderRow[] = [];
  const admissions = candidates.map((candidate) => {
    const { entrant, host, fallback } = candidate;
    const [asset] = assetsOf(rollout, candidate);
    const { file = null, error = null } = (asset && lookupOf(upgrade, asset)) ?? {};
    const installer = file && host.installer;
    if (installer) {
      const order = orderOf({ rolloutId, version, file }, attempt);
      orders.push({ ...order, agentId: host.id, installer, fleet, attempt });
    }
    const isRetry = entrant.target.attempt !== null;
    return {
      rolloutId,
      agentId: host.id,
      state: error === null ? ('applying' as const) : ('failed' as const),
      error,
      attempt,
      hash: version,
      since: tx.now,
      fallbackVersion: fallback,
      fallbackHash: fallback,
      baselineHealthy: isRetry ? entrant.target.baselineHealthy : entrant.healthy,
      installer: installer ?? entrant.target.installer,
    };
  });

  await saveAdmissions(tx.db, admissions);
  const installers = await placeOrders(tx.db, orders);
  tx.touch('agents', [...admissions.map(({ agentId }) => agentId), ...installers]);
  if (upgrade.settings.executor === 'webhook')
    upgrade.calls.push(newCall('upgrade', attempt, tx.now));
}
