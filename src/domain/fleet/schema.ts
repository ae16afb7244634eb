import { z } from 'zod';
import { ownerSchema } from '../access/owners.js';
import { titleSchema } from '../names.js';
import { CONFIG_KEY } from '../offer/content.js';
import type { ExportTap } from '../offer/tap.js';
import { entityTag } from '../patch.js';
import { policyOverridesSchema, type PolicyOverrides } from '../rollout/policy.js';
import { ruleSelectorSchema } from '../selector/schema.js';
import { collectorSettingsSchema, DEFAULT_COLLECTOR } from '../upgrade/settings.js';
import type { CollectorSettings } from '../upgrade/settings.js';
import { exportTapSchema, maskedTap, type StoredTap } from './export-tap.js';

export const rulesSchema = z
  .array(z.strictObject({ match: ruleSelectorSchema, enabled: z.boolean().default(true) }))
  .max(100);

export type Rule = z.infer<typeof rulesSchema>[number];

export const bridgeSettingsSchema = z.strictObject({
  manage: z.boolean().default(false).describe('Send configs to Bridges in standalone mode.'),
  configKey: titleSchema.default(CONFIG_KEY).describe("The entry's name in the Bridge's config."),
});

export type BridgeSettings = z.infer<typeof bridgeSettingsSchema>;

export const approvalSchema = z.strictObject({
  membership: z.boolean().default(false).describe('Membership changes wait for a reviewer.'),
  deploy: z.boolean().default(false).describe('So does all that changes what agents run.'),
});

type Approval = z.infer<typeof approvalSchema>;

/** What `PATCH` may change. */
export const fleetSettingsSchema = z.strictObject({
  owners: z.array(ownerSchema).max(100).default([]).describe('Users, or groups as `group:NAME`.'),
  approval: approvalSchema.prefault({}),
  rollout: policyOverridesSchema.default({}),
  collector: collectorSettingsSchema.prefault({}),
  bridge: bridgeSettingsSchema.prefault({}),
  exportTap: exportTapSchema.nullable().default(null),
});

export interface FleetSettings {
  owners: string[];
  approval: Approval;
  rollout: PolicyOverrides;
  collector: CollectorSettings;
  bridge: BridgeSettings;
  exportTap: ExportTap | null;
}

export interface Fleet extends FleetSettings {
  name: string;
  rules: Rule[];
  exportTap: StoredTap | null;
  createdAt: Date;
}

/** As anyone may read them, and so with the tap's header values masked. */
export function settingsOf(fleet: FleetSettings): FleetSettings {
  const { owners, approval, rollout, collector, bridge, exportTap } = fleet;
  return { owners, approval, rollout, collector, bridge, exportTap: maskedTap(exportTap) };
}

export function fleetTag(fleet: Fleet): string {
  const { owners, approval, rollout, bridge, rules, exportTap } = fleet;
  // These two are left out while unused, so that a tag which a client holds outlasts an upgrade.
  const approvals = approval.membership || approval.deploy ? approval : undefined;
  const isDefault = entityTag(fleet.collector) === entityTag(DEFAULT_COLLECTOR);
  const collector = isDefault ? undefined : fleet.collector;
  // Not the tap's headers, which a reader could then guess against the tag.
  const tap = exportTap?.changedAt;
  return entityTag({ owners, approvals, rollout, collector, bridge, rules, tap });
}
