import { z } from 'zod';
import { titleSchema, userNameSchema } from '../names.js';
import { CONFIG_KEY } from '../offer/content.js';
import { entityTag } from '../patch.js';
import { policyOverridesSchema, type PolicyOverrides } from '../rollout/policy.js';
import { ruleSelectorSchema } from '../selector/schema.js';

export const rulesSchema = z
  .array(z.strictObject({ match: ruleSelectorSchema, enabled: z.boolean().default(true) }))
  .max(100);

export type Rule = z.infer<typeof rulesSchema>[number];

export const bridgeSettingsSchema = z.strictObject({
  manage: z.boolean().default(false).describe('Send configs to Bridges in standalone mode.'),
  configKey: titleSchema.default(CONFIG_KEY).describe("The entry's name in the Bridge's config."),
});

export type BridgeSettings = z.infer<typeof bridgeSettingsSchema>;

/** What `PATCH` may change. */
export const fleetSettingsSchema = z.strictObject({
  owners: z.array(userNameSchema).max(100).default([]),
  rollout: policyOverridesSchema.default({}),
  bridge: bridgeSettingsSchema.prefault({}),
});

export interface FleetSettings {
  owners: string[];
  rollout: PolicyOverrides;
  bridge: BridgeSettings;
}

export interface Fleet extends FleetSettings {
  name: string;
  rules: Rule[];
  createdAt: Date;
}

export function settingsOf({ owners, rollout, bridge }: FleetSettings): FleetSettings {
  return { owners, rollout, bridge };
}

export function fleetTag(fleet: Fleet): string {
  return entityTag({ ...settingsOf(fleet), rules: fleet.rules });
}
