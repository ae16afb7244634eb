import { coverageOf, type BuildUse, type Coverage } from '../domain/build/coverage.js';
import type { Needs } from '../domain/build/gate.js';
import { distinct, groupBy } from '../domain/collections.js';
import { readAgentGroups, sampleOf, sizeOf, type AgentGroup } from './agent-groups.js';
import { readAgentNames } from './agents.js';
import { readInventories } from './builds.js';
import type { Db } from './database.js';

const SAMPLE = 5;

interface Audience {
  fleet: string;
  agentType: string;
  retired: boolean;
}

/** A fleet's members of one type, with the samples that a coverage shows. */
export async function readAudience(
  db: Db,
  { fleet, agentType, retired }: Audience,
): Promise<AgentGroup[]> {
  const groups = retired ? [] : await readAgentGroups(db, { fleets: [fleet] }, { sample: SAMPLE });
  return groups.filter(({ type }) => type === agentType);
}

export async function readCoverage(db: Db, audience: Audience, needs: Needs): Promise<Coverage> {
  return coverageAmong(db, await readAudience(db, audience), needs);
}

export async function coverageAmong(db: Db, groups: AgentGroup[], needs: Needs): Promise<Coverage> {
  const uses = await buildUsesOf(db, groups);
  const inventories = await readInventories(db, distinct(uses.map(({ build }) => build)));
  return coverageOf(needs, uses, inventories);
}

/** Bridges, updaters and SDKs run no config of the fleet's, and so are not counted. */
async function buildUsesOf(db: Db, groups: AgentGroup[]): Promise<BuildUse[]> {
  const collectors = groups.filter(({ kind, described }) => kind === 'collector' || !described);
  const byBuild = [...groupBy(collectors, ({ buildId }) => buildId)];
  const sampled = byBuild.flatMap(([, alike]) => sampleOf(alike, SAMPLE));
  const names = await readAgentNames(db, sampled);
  const uses = byBuild.map(([build, alike]) => {
    const versions = distinct(alike.map(({ collectorVersion }) => collectorVersion));
    return {
      build,
      agents: sizeOf(alike),
      collectorVersions: versions.sort().slice(0, SAMPLE),
      sample: sampleOf(alike, SAMPLE).map((id) => ({ id, name: names.get(id) ?? id })),
    };
  });
  return uses.sort(commonestFirst);
}

function commonestFirst(left: BuildUse, right: BuildUse): number {
  if (left.agents !== right.agents) return right.agents - left.agents;
  if (left.build === null || right.build === null) return left.build === null ? 1 : -1;
  return left.build < right.build ? -1 : 1;
}
