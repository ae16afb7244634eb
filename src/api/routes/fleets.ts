import { z } from 'zod';
import { deploy, revert } from '../../commands/deploys.js';
import { createFleet, previewFleet } from '../../commands/fleet-creation.js';
import { deleteFleet, updateFleet } from '../../commands/fleets.js';
import { previewRulesChange, setRules } from '../../commands/rules.js';
import { agentIdSchema, agentTypeSchema } from '../../domain/agent/types.js';
import { fleetSettingsSchema, fleetTag, rulesSchema } from '../../domain/fleet/schema.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { nameSchema } from '../../domain/names.js';
import { configPolicySchema } from '../../domain/proposal/change.js';
import { policyFrom, UPGRADE_DEFAULTS } from '../../domain/rollout/policy.js';
import { assertWebhookExists } from '../../domain/upgrade/webhook.js';
import type { Db } from '../../store/database.js';
import { getFleet, listFleets } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { readNewestRelease } from '../../store/releases.js';
import { readCollectorVersions } from '../../store/usage.js';
import { changeRoute, readRoute, type Call } from '../route.js';
import { dryRunSchema, pageOf, pageQuery } from '../schemas.js';
import { deploymentOf, deploymentSchema, fleetSchema, fleetViewer } from '../views/fleet.js';
import { proposedFleetSchema, updatedFleetSchema, type FleetView } from '../views/fleet.js';
import { membershipPreviewOf, membershipPreviewSchema } from '../views/membership.js';
import { proposalOf } from '../views/proposal.js';
import { fleetCollectorsSchema } from '../views/upgrade.js';

async function show(db: Db, fleet: Fleet, tag: Call<unknown>['tag']): Promise<FleetView> {
  tag(fleetTag(fleet));
  return (await fleetViewer(db, [fleet]))(fleet);
}

const objectPatch = z.record(z.string(), z.unknown()).nullable().optional();
const refused = z.unknown().optional().describe('Refused: membership is not a setting.');

export const fleetRoutes = [
  readRoute({
    path: '/fleets',
    summary: 'List fleets',
    permission: 'read',
    query: pageQuery,
    response: pageOf(fleetSchema),
    async handle({ db, query }) {
      const page = await listFleets(db, query);
      return mapPage(page, await fleetViewer(db, page.items));
    },
  }),

  readRoute({
    path: '/fleets/:fleet',
    summary: 'Show a fleet',
    permission: 'read',
    response: fleetSchema,
    handle: async ({ db, params, tag }) => show(db, await getFleet(db, params.fleet), tag),
  }),

  readRoute({
    path: '/fleets/:fleet/collectors',
    summary: "Count a fleet's collectors by version",
    permission: 'read',
    response: fleetCollectorsSchema,
    async handle({ db, params }) {
      const { name, collector, rollout } = await getFleet(db, params.fleet);
      const running = await readCollectorVersions(db, name);
      const versions = running.map(({ reported, agents }) => ({ version: reported, agents }));
      const policy = policyFrom(UPGRADE_DEFAULTS, rollout);
      return { target: collector.version, newest: await readNewestRelease(db), policy, versions };
    },
  }),

  changeRoute({
    method: 'post',
    path: '/fleets',
    summary: 'Create a fleet',
    permission: 'administer',
    action: 'fleet.create',
    status: 201,
    body: {
      name: nameSchema,
      rules: rulesSchema.default([]),
      members: z.array(agentIdSchema).default([]).describe('Unassigned agents, by id.'),
      configPolicy: configPolicySchema.default('keep'),
      ...fleetSettingsSchema.shape,
      dryRun: dryRunSchema,
    },
    response: z.union([proposedFleetSchema, membershipPreviewSchema]),
    async handle({ tx, body, tag, settings }) {
      assertWebhookExists(body.collector.webhook, settings.executors.webhooks);
      if (body.dryRun) {
        const preview = await previewFleet(tx, body);
        return { ...membershipPreviewOf(preview), warnings: preview.warnings };
      }
      const { fleet, proposal, warnings } = await createFleet(tx, body);
      const view = proposal && (await proposalOf(tx.db, proposal, settings));
      return { ...(await show(tx.db, fleet, tag)), proposal: view, warnings };
    },
  }),

  changeRoute({
    method: 'patch',
    path: '/fleets/:fleet',
    summary: "Change a fleet's settings, by JSON Merge Patch",
    permission: 'govern',
    action: 'fleet.update',
    status: 200,
    mayWait: true,
    body: {
      owners: z.array(z.string()).nullable().optional(),
      approval: objectPatch,
      rollout: objectPatch,
      collector: objectPatch,
      bridge: objectPatch,
      exportTap: objectPatch,
      rules: refused,
      members: refused,
      dryRun: dryRunSchema,
    },
    response: updatedFleetSchema,
    async handle({ tx, params, body, ifMatch, tag, settings }) {
      const { reason, dryRun, ...patch } = body as Record<string, unknown>;
      assertWebhookExists(body.collector?.webhook, settings.executors.webhooks);
      const { fleet, warnings } = await updateFleet(tx, params.fleet, patch, ifMatch);
      // A dry run's tag would name settings that were never stored.
      return { ...(await show(tx.db, fleet, dryRun ? () => undefined : tag)), warnings };
    },
  }),

  changeRoute({
    method: 'put',
    path: '/fleets/:fleet/rules',
    summary: "Replace a fleet's rules",
    permission: 'govern',
    action: 'fleet.set_rules',
    status: 200,
    mayWait: true,
    body: { rules: rulesSchema, dryRun: dryRunSchema },
    response: z.union([proposedFleetSchema, membershipPreviewSchema]),
    async handle({ tx, params, body, ifMatch, tag, settings }) {
      const change = { fleet: params.fleet, rules: body.rules, ifMatch };
      if (body.dryRun) return membershipPreviewOf(await previewRulesChange(tx, change));
      const { fleet, proposal } = await setRules(tx, change);
      const view = await proposalOf(tx.db, proposal, settings);
      return { ...(await show(tx.db, fleet, tag)), proposal: view, warnings: [] };
    },
  }),

  changeRoute({
    method: 'delete',
    path: '/fleets/:fleet',
    summary: 'Delete a fleet that has no members',
    permission: 'govern',
    action: 'fleet.delete',
    status: 204,
    mayWait: true,
    response: z.void(),
    handle: ({ tx, params }) => deleteFleet(tx, params.fleet),
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/actions/deploy',
    summary: 'Make a version the default, for all members at once',
    permission: 'operate',
    action: 'fleet.deploy',
    status: 200,
    mayWait: true,
    body: {
      version: z.string(),
      confirm: z.string().max(1000).optional().describe('The phrase that zero coverage asks for.'),
      dryRun: dryRunSchema,
    },
    response: deploymentSchema,
    handle: async ({ tx, params, body, inspector }) =>
      deploymentOf(await deploy(tx, { ...body, fleet: params.fleet }, inspector)),
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/actions/revert',
    summary: 'Return to the default that the latest deploy or rollout replaced',
    permission: 'operate',
    action: 'fleet.revert',
    status: 200,
    body: {
      agentType: agentTypeSchema.optional(),
      from: z.string().optional().describe('Refuse unless this version is still the default.'),
    },
    response: deploymentSchema,
    handle: async ({ tx, params, body }) => deploymentOf(await revert(tx, params.fleet, body)),
  }),
];
