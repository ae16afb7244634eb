import { z } from 'zod';
import type { UpgradePlan } from '../../commands/upgrades/start.js';
import { warningSchema } from '../../domain/offer/reach.js';
import { upstreamAssetsOf } from '../../domain/release/settings.js';
import { policySchema } from '../../domain/rollout/policy.js';
import { packageUrlOf } from '../../domain/upgrade/assets.js';
import type { Upgrade } from '../../domain/upgrade/model.js';
import { executorSchema } from '../../domain/upgrade/settings.js';
import type { Db } from '../../store/database.js';
import type { Services } from '../route.js';
import { plannedWavesSchema } from '../schemas.js';
import { impactOf, impactSchema } from './impact.js';

const platform = { os: z.string(), arch: z.string() };

export const upgradeSchema = z
  .object({
    distribution: z.string(),
    executor: executorSchema,
    webhook: z.string().nullable(),
    range: z
      .object({ from: z.string(), to: z.string() })
      .describe("The oldest and the newest version involved. Ask for the fleet's impact with it."),
    impact: z.string().describe('That impact in short, at the start or at the latest approval.'),
    packages: z.array(
      z.object({
        version: z.string(),
        ...platform,
        url: z.string().nullable(),
        sha256: z.string().nullable(),
        error: z.string().nullable(),
      }),
    ),
  })
  .meta({ id: 'Upgrade' });

export type UpgradeView = z.infer<typeof upgradeSchema>;

export function upgradeOf({ settings, range, impact, packages }: Upgrade): UpgradeView {
  const { distribution, executor, webhook } = settings;
  return {
    distribution,
    executor,
    webhook: executor === 'webhook' ? webhook : null,
    range,
    impact,
    packages: packages.map(({ file, ...lookup }) => ({
      ...lookup,
      url: file?.url ?? null,
      sha256: file?.sha256 ?? null,
    })),
  };
}

export const upgradePlanSchema = z
  .object({
    fleet: z.string(),
    collectorVersion: z.string(),
    upgrade: upgradeSchema,
    policy: policySchema,
    waves: plannedWavesSchema,
    agents: z.number().describe('How many it would upgrade, of those online.'),
    platforms: z.array(
      z.object({
        ...platform,
        agents: z.number(),
        url: z.string().nullable().describe('Of the package, with the updater executor.'),
      }),
    ),
    impact: impactSchema,
    warnings: z.array(warningSchema),
  })
  .meta({ id: 'UpgradePlan' });

export type UpgradePlanView = z.infer<typeof upgradePlanSchema>;

export async function upgradePlanOf(
  plan: UpgradePlan,
  services: Services & { db: Db },
): Promise<UpgradePlanView> {
  const { version, upgrade, policy, waves, agents, warnings } = plan;
  const { settings } = upgrade;
  const fleet = plan.fleet.name;
  const upstream = upstreamAssetsOf(services.settings.releases);
  const platforms = plan.platforms.map((each) => ({
    ...each,
    url:
      settings.executor === 'updater'
        ? packageUrlOf(settings, { ...each, version }, upstream)
        : null,
  }));
  return {
    fleet,
    collectorVersion: version,
    upgrade: upgradeOf(upgrade),
    policy,
    waves,
    agents,
    platforms,
    impact: await impactOf(plan.span, { ...services, fleet }),
    warnings,
  };
}

export const fleetCollectorsSchema = z
  .object({
    target: z.string().nullable(),
    newest: z.string().nullable().describe('The newest stable release that is known.'),
    policy: policySchema.describe("The fleet's `rollout`, with the defaults for an upgrade."),
    versions: z
      .array(z.object({ version: z.string().nullable(), agents: z.number() }))
      .describe('As its collectors report them, the commonest first.'),
  })
  .meta({ id: 'FleetCollectors' });

export type FleetCollectorsView = z.infer<typeof fleetCollectorsSchema>;
