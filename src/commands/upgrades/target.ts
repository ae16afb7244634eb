import { conflict } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import type { Warning } from '../../domain/offer/reach.js';
import { distinct } from '../../domain/collections.js';
import { reportedRelease } from '../../domain/release/version.js';
import { counted } from '../../domain/text.js';
import { assertNoDowngrade, type CollectorSettings } from '../../domain/upgrade/settings.js';
import { withdrawWaysBack } from '../../store/package-orders.js';
import { findLiveRollout } from '../../store/rollouts.js';
import { readCollectorVersions } from '../../store/usage.js';
import type { Tx } from '../transaction.js';

/** For a target that is set as a setting, without a rollout. */
export async function checkTargetChange(
  tx: Tx,
  { name, collector: before }: Fleet,
  after: CollectorSettings,
): Promise<Warning[]> {
  const { version } = after;
  if (version === before.version) return [];
  const live = await findLiveRollout(tx.db, name, 'otelcol', 'collector');
  if (live) {
    throw conflict(
      'rollout_in_progress',
      `Rollout ${live.id} is moving fleet "${name}" to collector ${live.version}.`,
      'Let it end, roll it back or abandon it, before you set another target.',
    );
  }
  if (version === null) return [];

  const running = await readCollectorVersions(tx.db, name);
  const releases = distinct(running.map(({ reported }) => reportedRelease(reported)));
  assertNoDowngrade({ name, collector: { ...after, version: before.version } }, version, releases);
  const others = running.filter(({ reported }) => reportedRelease(reported) !== version);
  const agents = others.reduce((sum, group) => sum + group.agents, 0);
  const message = `${counted(agents, 'collector')}: not on ${version}. A target changes no agent; a rollout does.`;
  return agents > 0 ? [{ code: 'off_target', agents, message }] : [];
}

/** A rollback waits for hosts that were away, until the fleet wants that version, or no packages. */
export async function dropUnwantedOrders(
  tx: Tx,
  { name, collector: before }: Fleet,
  { executor, version }: CollectorSettings,
): Promise<void> {
  if (executor !== before.executor) tx.touch('agents', await withdrawWaysBack(tx.db, name));
  if (version === null || version === before.version) return;
  tx.touch('agents', await withdrawWaysBack(tx.db, name, version));
}
