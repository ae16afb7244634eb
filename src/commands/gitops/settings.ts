import { conflict } from '../../domain/errors.js';
import { settingsOf, type Fleet, type FleetSettings } from '../../domain/fleet/schema.js';
import { hasTapHeaders, type DeclaredFleet } from '../../domain/gitops/model.js';
import { TAPPED_TYPE } from '../../domain/offer/tap.js';
import { patchBetween } from '../../domain/patch.js';
import { assertWebhookExists } from '../../domain/upgrade/webhook.js';
import { Fleets } from '../../store/entities/fleets.js';
import { findLiveRollout } from '../../store/rollouts.js';
import { nextTap } from '../export-tap.js';
import { createFleet } from '../fleet-creation.js';
import { updateFleet } from '../fleets.js';
import { assertNoRulesComing } from '../proposals/snapshot.js';
import type { Tx } from '../transaction.js';
import { about, refusedAt, type FleetWork, type Means } from './work.js';

/** Creates the fleet, or brings its settings in line. Its collector's version is left to a rollout. */
export async function applySettings(tx: Tx, work: FleetWork, { webhooks }: Means): Promise<void> {
  const { declared, link, outcome } = work;
  const { name } = declared;
  await about(work, 'collector', () => assertWebhookExists(declared.collector.webhook, webhooks));
  const stored = await tx.db.findOneBy(Fleets, { name });
  const wanted = wantedSettings(declared, stored);
  if (!stored) {
    const empty = { ...wanted, name, rules: [], members: [], configPolicy: 'keep' as const };
    outcome.action = 'create';
    outcome.cautions = (await about(work, 'exportTap', () => createFleet(tx, empty))).warnings;
    return;
  }
  if (!link) adopt(work);
  if (link?.orphaned !== false) await about(work, 'rules', () => assertNoRulesComing(tx, name));

  // Against the tap's real values, since a changed secret has the same mask.
  const tap = await about(work, 'exportTap', () => nextTap(tx, stored.exportTap, wanted.exportTap));
  work.tapWaits = tap !== stored.exportTap && !(await mayChangeTap(tx, name));
  const exportTap = work.tapWaits ? stored.exportTap : tap;
  const before = { ...settingsOf(stored), exportTap: stored.exportTap };
  const patch = patchBetween(withoutTime(before), withoutTime({ ...wanted, exportTap }));
  const [first] = Object.keys(patch);
  if (first === undefined) return;
  const part = 'exportTap' in patch ? 'exportTap' : first;
  outcome.cautions = (await about(work, part, () => updateFleet(tx, name, patch))).warnings;
}

/** Refusing the revision instead would also refuse the commit that ends a bad rollout. */
export async function mayChangeTap(tx: Tx, fleet: string): Promise<boolean> {
  return !(await findLiveRollout(tx.db, fleet, TAPPED_TYPE));
}

function adopt(work: FleetWork): void {
  const { name, adopt: mayAdopt, place } = work.declared;
  if (!mayAdopt) {
    const message = `Fleet "${name}" exists, and Git does not manage it.`;
    const remedy = 'To take it over, add "adopt: true" under spec. Otherwise choose another name.';
    throw refusedAt(place, conflict('fleet_not_adopted', message, remedy));
  }
  work.outcome.action = 'adopt';
}

/** A file without the tap's headers leaves them as they are. */
function wantedSettings(declared: DeclaredFleet, stored: Fleet | null): FleetSettings {
  const { collector, exportTap: tap } = declared;
  const headers = hasTapHeaders(declared) ? undefined : stored?.exportTap?.headers;
  return {
    ...settingsOf(declared),
    collector: { ...collector, version: stored?.collector.version ?? null },
    exportTap: tap && { endpoint: tap.endpoint, headers: headers ?? tap.headers },
  };
}

function withoutTime(settings: FleetSettings): FleetSettings {
  const { exportTap: tap } = settings;
  return { ...settings, exportTap: tap && { endpoint: tap.endpoint, headers: tap.headers } };
}
