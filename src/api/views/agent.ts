import { z } from 'zod';
import { capabilityNames } from '../../domain/agent/capabilities.js';
import { healthNodeSchema, type HealthNode } from '../../domain/agent/health.js';
import { textAt } from '../../domain/agent/profile.js';
import { agentKindSchema, bridgeModeSchema } from '../../domain/agent/types.js';
import { compileClaims } from '../../domain/fleet/ownership.js';
import { resolve } from '../../domain/offer/resolve.js';
import { configStanding, configStandingSchema } from '../../domain/offer/standing.js';
import { isOutdated } from '../../domain/release/version.js';
import { readHealthTrees, type AgentRecord } from '../../store/agents.js';
import type { Db } from '../../store/database.js';
import { readRules, readSurroundings } from '../../store/fleets.js';
import { readOpenOrders } from '../../store/package-orders.js';
import { readNewestRelease } from '../../store/releases.js';
import { timeOf, timeSchema } from '../schemas.js';

const textMap = z.record(z.string(), z.string());

export const agentSchema = z
  .object({
    id: z.string(),
    instanceUid: z.string(),
    name: z.string(),
    kind: agentKindSchema,
    type: z.string(),
    bridgeMode: bridgeModeSchema.nullable(),
    fleet: z.string().nullable(),
    conflicts: z
      .array(z.string())
      .describe('The fleets that claim it, if several do and none won.'),
    excludedFrom: z.array(z.string()).describe('The fleets whose rules may not take it.'),
    claimedBy: z.string().nullable().describe('The running proposal that holds it.'),
    online: z.boolean(),
    transport: z.enum(['websocket', 'http']),
    since: timeSchema.describe('When it last came online or went offline.'),
    healthy: z.boolean().nullable().describe('Null while offline, or if it reports no health.'),
    error: z.string().nullable().describe('Why it is unhealthy.'),
    health: z.union([healthNodeSchema, z.null()]).describe('Its last report, even if offline.'),
    lastUnhealthyAt: timeSchema.nullable(),
    restarts: z.number(),
    collectorVersion: z.string().nullable(),
    outdated: z
      .boolean()
      .nullable()
      .describe(
        'Below the newest stable release. Null for other types, or while a version is unknown.',
      ),
    package: z
      .object({ version: z.string(), rollout: z.string() })
      .nullable()
      .describe('The collector version that is on order for it.'),
    capabilities: z.array(z.string()),
    build: z.string().nullable().describe('Agents with the same components share this id.'),
    attributes: z.record(z.string(), z.unknown()),
    labels: textMap,
    tags: textMap,
    config: configStandingSchema,
    enrollmentToken: z.string().describe('The id of the token that it is bound to.'),
    createdAt: timeSchema,
  })
  .meta({ id: 'Agent' });

export type AgentView = z.infer<typeof agentSchema>;

/** Reads what these agents' views share, and returns the function that makes each. */
export async function agentViewer(
  db: Db,
  agents: AgentRecord[],
): Promise<(agent: AgentRecord) => AgentView> {
  const surroundings = await readSurroundings(db, agents);
  const trees = await readHealthTrees(db, agents);
  const orders = await readOpenOrders(
    db,
    agents.map(({ id }) => id),
  );
  const newest = await readNewestRelease(db);
  const hasUnassigned = agents.some(({ fleet }) => fleet === null);
  const claimsOn = compileClaims(hasUnassigned ? await readRules(db) : []);

  return (agent) => {
    const { online, kind } = agent;
    const resolution = resolve(agent, surroundings.planOf(agent), surroundings);
    const claims = agent.fleet === null && agent.described ? claimsOn(agent) : [];
    // A Bridge reports its own version under the same attribute.
    const version = kind === 'collector' ? textAt(agent.attributes, 'service.version') : null;
    return {
      id: agent.id,
      instanceUid: agent.instanceUid,
      name: agent.name,
      kind,
      type: agent.type,
      bridgeMode: agent.bridgeMode,
      fleet: agent.fleet,
      conflicts: claims.length > 1 ? claims : [],
      excludedFrom: agent.excluded,
      claimedBy: agent.claim?.proposal ?? null,
      online,
      transport: agent.transport,
      since: agent.lastPresenceAt.toISOString(),
      healthy: online ? agent.healthy : null,
      error: (online && agent.healthError) || null,
      health: trees.get(agent.id) ?? rootHealthOf(agent),
      lastUnhealthyAt: timeOf(agent.lastUnhealthyAt),
      restarts: agent.restarts,
      collectorVersion: version,
      outdated: agent.type === 'otelcol' ? isOutdated(version, newest) : null,
      package: orders.get(agent.id) ?? null,
      capabilities: capabilityNames(agent),
      build: agent.buildId,
      attributes: agent.attributes,
      labels: agent.labels,
      tags: agent.tags,
      config: configStanding(agent, resolution),
      enrollmentToken: agent.tokenId,
      createdAt: agent.createdAt.toISOString(),
    };
  };
}

function rootHealthOf({ healthy, healthStatus, healthError }: AgentRecord): HealthNode | null {
  if (healthy === null) return null;
  return { healthy, status: healthStatus, error: healthError, components: {} };
}

export const effectiveConfigSchema = z
  .object({
    files: z.array(
      z.object({
        key: z.string(),
        body: z.string().nullable().describe('Redacted. Null for a Bridge, or if unparseable.'),
      }),
    ),
    reportedAt: timeSchema.nullable(),
  })
  .meta({ id: 'EffectiveConfig' });

export type EffectiveConfigView = z.infer<typeof effectiveConfigSchema>;

export const componentsSchema = z
  .object({
    build: z.string().nullable().describe('Null while its components are unknown.'),
    components: z.record(z.string(), textMap).nullable().describe('By kind and type: the module.'),
  })
  .meta({ id: 'Components' });

export type ComponentsView = z.infer<typeof componentsSchema>;
