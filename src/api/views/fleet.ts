import { z } from 'zod';
import type { Deployment } from '../../commands/deploys.js';
import { coverageSchema } from '../../domain/build/coverage.js';
import { confirmationSchema } from '../../domain/confirmation.js';
import { exportTapSchema, maskedTap } from '../../domain/fleet/export-tap.js';
import { approvalSchema, bridgeSettingsSchema } from '../../domain/fleet/schema.js';
import { rulesSchema, type Fleet } from '../../domain/fleet/schema.js';
import { reachSchema } from '../../domain/offer/reach.js';
import { resolve } from '../../domain/offer/resolve.js';
import { configStatus } from '../../domain/offer/standing.js';
import { policyFrom, policyOverridesSchema, policySchema } from '../../domain/rollout/policy.js';
import { collectorSettingsSchema } from '../../domain/upgrade/settings.js';
import { readAgentGroups, type AgentGroup } from '../../store/agent-groups.js';
import type { Db } from '../../store/database.js';
import { readSurroundings, type Surroundings } from '../../store/fleets.js';
import { readLinks } from '../../store/gitops.js';
import { timeSchema } from '../schemas.js';
import { gitLinkOf, gitLinkSchema } from './gitops.js';
import { proposalSchema } from './proposal.js';

const statsSchema = z
  .object({
    agents: z.number(),
    online: z.number(),
    healthy: z.number(),
    inSync: z.number().describe('Members that have applied what they should run now.'),
    failing: z.number().describe('Members whose config status is degraded or failed.'),
  })
  .describe('Bridges and updaters are left out.');

export const fleetSchema = z
  .object({
    name: z.string(),
    owners: z.array(z.string()),
    rules: rulesSchema,
    approval: approvalSchema,
    rollout: policyOverridesSchema,
    policy: policySchema.describe('`rollout`, with the defaults filled in.'),
    collector: collectorSettingsSchema,
    bridge: bridgeSettingsSchema,
    exportTap: exportTapSchema.nullable(),
    defaults: z.record(z.string(), z.string()).describe('Version id by agent type.'),
    git: z.union([gitLinkSchema, z.null()]).describe('Set if it comes from Git.'),
    stats: statsSchema,
    createdAt: timeSchema,
  })
  .meta({ id: 'Fleet' });

export type FleetView = z.infer<typeof fleetSchema>;

export const updatedFleetSchema = fleetSchema
  .extend({ warnings: reachSchema.shape.warnings.describe('On its export tap or its reviewers.') })
  .meta({ id: 'UpdatedFleet' });

export type UpdatedFleetView = z.infer<typeof updatedFleetSchema>;

export const proposedFleetSchema = updatedFleetSchema
  .extend({
    proposal: z.union([proposalSchema, z.null()]).describe('It carries the rules and members.'),
  })
  .meta({ id: 'ProposedFleet' });

export type ProposedFleetView = z.infer<typeof proposedFleetSchema>;

/** Reads what these fleets' views share, and returns the function that makes each. */
export async function fleetViewer(db: Db, fleets: Fleet[]): Promise<(fleet: Fleet) => FleetView> {
  const names = fleets.map(({ name }) => name);
  const everyone = await readAgentGroups(db, { fleets: names });
  const groups = everyone.filter(({ kind }) => kind !== 'bridge' && kind !== 'updater');
  const surroundings = await readSurroundings(db, groups, { fleets: names });
  const links = await readLinks(db, names);

  return ({ name, owners, rules, approval, rollout, collector, bridge, exportTap, createdAt }) => {
    const defaults = [...(surroundings.planOf({ fleet: name })?.defaults ?? [])];
    const members = groups.filter(({ fleet }) => fleet === name);
    const link = links.get(name);
    return {
      name,
      owners,
      rules,
      approval,
      rollout,
      policy: policyFrom(rollout),
      collector,
      bridge,
      exportTap: maskedTap(exportTap),
      defaults: Object.fromEntries(defaults.map(([type, { version }]) => [type, version])),
      git: link ? gitLinkOf(link) : null,
      stats: statsOf(members, surroundings),
      createdAt: createdAt.toISOString(),
    };
  };
}

function statsOf(groups: AgentGroup[], surroundings: Surroundings): FleetView['stats'] {
  const stats = { agents: 0, online: 0, healthy: 0, inSync: 0, failing: 0 };
  for (const group of groups) {
    const resolution = resolve(group, surroundings.planOf(group), surroundings);
    const status = configStatus(group, resolution);
    stats.agents += group.count;
    if (group.online) stats.online += group.count;
    if (group.health === 'healthy') stats.healthy += group.count;
    if (status === 'applied') stats.inSync += group.count;
    if (status === 'degraded' || status === 'failed') stats.failing += group.count;
  }
  return stats;
}

export const deploymentSchema = z
  .object({
    fleet: z.string(),
    agentType: z.string(),
    version: z.string(),
    previous: z.string().nullable().describe('The default before.'),
    superseded: z.string().nullable().describe('The live rollout that this ends.'),
    reach: reachSchema.omit({ warnings: true }),
    coverage: coverageSchema,
    confirmation: confirmationSchema.nullable().describe('Set if no reported build can run it.'),
    warnings: reachSchema.shape.warnings,
  })
  .meta({ id: 'Deployment' });

export type DeploymentView = z.infer<typeof deploymentSchema>;

export function deploymentOf(deployment: Deployment): DeploymentView {
  const { warnings, ...reach } = deployment.reach;
  return { ...deployment, reach };
}
