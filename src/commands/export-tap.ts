import { conflict } from '../domain/errors.js';
import { unmaskedTap, warningsOnTap, type StoredTap } from '../domain/fleet/export-tap.js';
import type { Fleet } from '../domain/fleet/schema.js';
import { canonicalJson } from '../domain/hash.js';
import type { Warning } from '../domain/offer/reach.js';
import { TAP_COMPONENT, TAPPED_TYPE, type ExportTap } from '../domain/offer/tap.js';
import { readCoverage } from '../store/coverage.js';
import { Defaults } from '../store/entities/fleets.js';
import { findLiveRollout } from '../store/rollouts.js';
import type { Tx } from './transaction.js';

/** Returns `stored` itself if nothing about the tap changes. */
export function nextTap(
  tx: Tx,
  stored: StoredTap | null,
  wanted: ExportTap | null,
): StoredTap | null {
  if (!wanted) return null;
  const tap = unmaskedTap(wanted, stored);
  const isSame = canonicalJson(stored) === canonicalJson({ ...tap, changedAt: stored?.changedAt });
  return isSame ? stored : { ...tap, changedAt: tx.now.toISOString() };
}

/** Takes the fleet with its new tap. No gate stands in the tap's way, so this warns as a deploy does. */
export async function checkTapChange(tx: Tx, { name, exportTap }: Fleet): Promise<Warning[]> {
  await assertNoneLive(tx, name);
  if (!exportTap) return [];
  const collectors = { fleet: name, agentType: TAPPED_TYPE };
  const coverage = await readCoverage(
    tx.db,
    { ...collectors, retired: false },
    { state: 'derived', components: [TAP_COMPONENT] },
  );
  return warningsOnTap(exportTap, coverage, await tx.db.existsBy(Defaults, collectors));
}

/** A rollout judges its agents by the hashes that it recorded, and the tap is part of those. */
async function assertNoneLive(tx: Tx, fleet: string): Promise<void> {
  const live = await findLiveRollout(tx.db, fleet, TAPPED_TYPE);
  if (!live) return;
  throw conflict(
    'rollout_in_progress',
    `The export tap cannot change while rollout ${live.id} is live.`,
    'Let it end, or roll it back.',
  );
}
