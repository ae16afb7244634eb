import { conflict } from '../../domain/errors.js';
import { settingsOf, type Fleet, type FleetSettings } from '../../domain/fleet/schema.js';
import { hasTapHeaders, type DeclaredFleet } from '../../domain/gitops/model.js';
import { patchBetween } from '../../domain/patch.js';
import { assertWebhookExists } from '../../domain/upgrade/webhook.js';
import { Fleets } from '../../store/entities/fleets.js';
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
  const wanted = wantedSettings(declared, stored, link?.hasTapHeaders ?? false);
  if (!stored) {
    const empty = { ...wanted, name, rules: [], members: [], configPolicy: 'keep' as const };
    outcome.action = 'create';
    outcome.cautions.push(
      ...(await about(work, 'exportTap', () => createFleet(tx, empty))).warnings,
    );
    return;
  }
  if (!link) await adopt(tx, work);

  // Against the tap's real values, since a changed secret has the same mask.
  const exportTap = await about(work, 'exportTap', () =>
    nextTap(tx, stored.exportTap, wanted.exportTap),
  );
  const before = { ...settingsOf(stored), exportTap: stored.exportTap };
  const patch = patchBetween(withoutTime(before), withoutTime({ ...wanted, exportTap }));
  const [first] = Object.keys(patch);
  if (first === undefined) return;
  const part = 'exportTap' in patch ? 'exportTap' : first;
  outcome.cautions.push(...(await about(work, part, () => updateFleet(tx, name, patch))).warnings);
}

async function adopt(tx: Tx, work: FleetWork): Promise<void> {
  const { name, adopt: mayAdopt, place } = work.declared;
  if (!mayAdopt) {
    const message = `Fleet "${name}" exists, and Git does not manage it.`;
    const remedy = 'To take it over, add "adopt: true" under spec. Otherwise choose another name.';
    throw refusedAt(place, conflict('fleet_not_adopted', message, remedy));
  }
  await about(work, 'rules', () => assertNoRulesComing(tx, name));
  work.outcome.action = 'adopt';
}

function wantedSettings(
  declared: DeclaredFleet,
  stored: Fleet | null,
  hadTapHeaders: boolean,
): FleetSettings {
  const { collector, exportTap: tap } = declared;
  const keepsHeaders = !hasTapHeaders(declared) && !hadTapHeaders;
  const headers = keepsHeaders ? stored?.exportTap?.headers : undefined;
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
