import { z } from 'zod';
import { groupBy } from '../../domain/collections.js';
import { agentFilter, type AgentQuery } from '../../store/agent-filter.js';
import {
  readHealthFailures,
  readStandings,
  readConfigFailures,
  sizeOf,
  type StandingGroup,
} from '../../store/agent-groups.js';
import { readAgentNames } from '../../store/agents.js';
import type { Db } from '../../store/database.js';
import { pageThrough, type Page, type PageRequest } from '../../store/paging.js';

const VALUES_PER_FACET = 100;
const SAMPLE = 5;

const facetSchema = z
  .array(z.object({ value: z.string().nullable(), count: z.number() }))
  .describe(`The ${VALUES_PER_FACET} commonest values, commonest first.`);

export const facetsSchema = z
  .object({
    total: z.number(),
    health: facetSchema,
    configStatus: facetSchema,
    fleet: facetSchema,
    kind: facetSchema,
    type: facetSchema,
    collectorVersion: facetSchema,
  })
  .meta({ id: 'AgentFacets' });

export type FacetsView = z.infer<typeof facetsSchema>;

export async function readFacets(db: Db, asked: AgentQuery): Promise<FacetsView> {
  const groups = await readStandings(db, { filter: await agentFilter(db, asked) });
  const by = (valueOf: (group: StandingGroup) => string | null): FacetsView['fleet'] =>
    [...groupBy(groups, valueOf)]
      .map(([value, alike]) => ({ value, count: sizeOf(alike) }))
      .sort((a, b) => b.count - a.count || (a.value ?? '').localeCompare(b.value ?? ''))
      .slice(0, VALUES_PER_FACET);
  return {
    total: sizeOf(groups),
    health: by(({ health }) => health),
    configStatus: by(({ status }) => status),
    fleet: by(({ fleet }) => fleet),
    kind: by(({ kind }) => kind),
    type: by(({ type }) => type),
    collectorVersion: by(({ collectorVersion }) => collectorVersion),
  };
}

export const failureSchema = z
  .object({
    kind: z.enum(['config', 'health']).describe('A config failed on them, or they are unhealthy.'),
    fleet: z.string().nullable(),
    version: z.string().nullable().describe('The version that failed.'),
    error: z.string(),
    count: z.number(),
    agents: z.array(z.object({ id: z.string(), name: z.string() })).describe('The first few.'),
  })
  .meta({ id: 'AgentFailure' });

export type FailureView = z.infer<typeof failureSchema>;

type Cause = Omit<FailureView, 'agents'> & { ids: string[] };

/** One cause reads as one line, the commonest first. */
export async function readAgentFailures(
  db: Db,
  asked: PageRequest & { fleet?: string },
): Promise<Page<FailureView>> {
  const unhealthy = await readHealthFailures(db, SAMPLE, asked.fleet);
  const failed = await readConfigFailures(db, SAMPLE, asked.fleet);
  const causes: Cause[] = [
    ...failed.map((failure) => ({ ...failure, kind: 'config' as const })),
    ...unhealthy.map((failure) => ({ ...failure, kind: 'health' as const, version: null })),
  ];
  // No two causes tie, or pages would repeat one and skip another.
  const keyOf = ({ error, fleet, kind, version }: Cause): string =>
    JSON.stringify([error, fleet, kind, version]);
  causes.sort((a, b) => b.count - a.count || keyOf(a).localeCompare(keyOf(b)));

  const page = pageThrough(causes, asked);
  const sampled = page.items.flatMap(({ ids }) => ids);
  const names = await readAgentNames(db, sampled);
  const items = page.items.map(({ ids, ...cause }) => ({
    ...cause,
    agents: ids.map((id) => ({ id, name: names.get(id) ?? id })),
  }));
  return { ...page, items };
}
