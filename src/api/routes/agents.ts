import { z } from 'zod';
import { agentTag, deleteAgent, restartAgent } from '../../commands/agents.js';
import { retryConfig, updateAgent } from '../../commands/agents.js';
import { healthStateSchema } from '../../domain/agent/health.js';
import { agentKindSchema } from '../../domain/agent/types.js';
import { labelKeySchema, labelValueSchema, titleSchema } from '../../domain/names.js';
import { explain, explanationSchema } from '../../domain/offer/explain.js';
import { configStandingSchema } from '../../domain/offer/standing.js';
import type { Selector } from '../../domain/selector/schema.js';
import { parseSelector } from '../../domain/selector/text.js';
import { listAgents } from '../../store/agent-list.js';
import { getAgent } from '../../store/agents.js';
import type { Db } from '../../store/database.js';
import { Builds, Documents } from '../../store/entities/agents.js';
import { readSurroundings } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { changeRoute, readRoute, type Call } from '../route.js';
import { booleanQuery, pageOf, pageQuery } from '../schemas.js';
import { facetsSchema, failureSchema } from '../views/agent-totals.js';
import { readAgentFailures, readFacets } from '../views/agent-totals.js';
import { agentSchema, agentViewer, componentsSchema } from '../views/agent.js';
import { effectiveConfigSchema, type AgentView, type EffectiveConfigView } from '../views/agent.js';

async function show(db: Db, { params, tag }: Call<{ id: string }>): Promise<AgentView> {
  const agent = await getAgent(db, params.id);
  tag(agentTag(agent));
  return (await agentViewer(db, [agent]))(agent);
}

const filters = {
  fleet: z.string().optional(),
  assigned: booleanQuery,
  available: booleanQuery.describe('Unassigned, and not claimed by a proposal.'),
  kind: agentKindSchema.optional(),
  type: z.string().optional(),
  enrollmentToken: z.string().optional().describe('The id of the token that it connects with.'),
  online: booleanQuery,
  healthy: booleanQuery,
  health: healthStateSchema.optional(),
  configStatus: configStandingSchema.shape.status.optional(),
  collectorVersion: z.string().optional(),
  outdated: booleanQuery,
  search: z.string().optional().describe('Part of a name, in any case, or the start of an id.'),
  match: z.string().optional().describe('A selector, as text.'),
};

function selectorOf({ match }: { match?: string }): Selector | undefined {
  return match ? parseSelector(match) : undefined;
}

export const agentRoutes = [
  readRoute({
    path: '/agents',
    summary: 'List agents',
    permission: 'read',
    query: { ...filters, sort: z.enum(['id', 'name']).default('id'), ...pageQuery },
    response: pageOf(agentSchema),
    async handle({ db, query }) {
      const page = await listAgents(db, { ...query, match: selectorOf(query) }, query);
      return mapPage(page, await agentViewer(db, page.items));
    },
  }),

  readRoute({
    path: '/agents/facets',
    summary: 'Count agents by health, config status, fleet, kind, type and version',
    permission: 'read',
    query: filters,
    response: facetsSchema,
    handle: ({ db, query }) => readFacets(db, { ...query, match: selectorOf(query) }),
  }),

  readRoute({
    path: '/agents/failures',
    summary: 'List what is wrong with agents now, grouped by error',
    permission: 'read',
    query: { fleet: filters.fleet, ...pageQuery },
    response: pageOf(failureSchema),
    handle: ({ db, query }) => readAgentFailures(db, query),
  }),

  readRoute({
    path: '/agents/:id',
    summary: 'Show an agent',
    permission: 'read',
    response: agentSchema,
    handle: (call) => show(call.db, call),
  }),

  readRoute({
    path: '/agents/:id/explain',
    summary: 'Explain why an agent is offered what it is',
    permission: 'read',
    response: explanationSchema,
    async handle({ db, params }) {
      const agent = await getAgent(db, params.id);
      const surroundings = await readSurroundings(db, [agent], { gated: [] });
      return explain(agent, surroundings.planOf(agent), surroundings);
    },
  }),

  readRoute({
    path: '/agents/:id/effective-config',
    summary: 'Show the config that an agent says it runs',
    permission: 'read',
    response: effectiveConfigSchema,
    async handle({ db, params }) {
      const { id, kind } = await getAgent(db, params.id);
      const document = await db.findOneBy(Documents, { agentId: id, kind: 'effective_config' });
      const files = (document?.content ?? []) as EffectiveConfigView['files'];
      return {
        files: kind === 'bridge' ? files.map(({ key }) => ({ key, body: null })) : files,
        reportedAt: document?.reportedAt.toISOString() ?? null,
      };
    },
  }),

  readRoute({
    path: '/agents/:id/components',
    summary: "List the components of an agent's build",
    permission: 'read',
    response: componentsSchema,
    async handle({ db, params }) {
      const { buildId } = await getAgent(db, params.id);
      const build = buildId === null ? null : await db.findOneBy(Builds, { id: buildId });
      return { build: buildId, components: build?.components ?? null };
    },
  }),

  changeRoute({
    method: 'patch',
    path: '/agents/:id',
    summary: 'Name or tag an agent',
    permission: 'operate',
    action: 'agent.update',
    status: 200,
    mayWait: true,
    body: {
      name: titleSchema.nullable().optional(),
      tags: z.record(labelKeySchema, labelValueSchema.nullable()).nullable().optional(),
    },
    response: agentSchema,
    async handle(call) {
      await updateAgent(call.tx, call.params.id, call.body, call.ifMatch);
      return show(call.tx.db, call);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/agents/:id/actions/restart',
    summary: 'Ask an agent to restart',
    permission: 'operate',
    action: 'agent.restart',
    status: 200,
    response: agentSchema,
    async handle(call) {
      await restartAgent(call.tx, call.params.id);
      return show(call.tx.db, call);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/agents/:id/actions/retry-config',
    summary: 'Offer an agent a config again that failed on it',
    permission: 'operate',
    action: 'agent.retry_config',
    status: 200,
    mayWait: true,
    response: agentSchema,
    async handle(call) {
      await retryConfig(call.tx, call.params.id);
      return show(call.tx.db, call);
    },
  }),

  changeRoute({
    method: 'delete',
    path: '/agents/:id',
    summary: "Delete an agent's record",
    permission: 'govern',
    action: 'agent.delete',
    status: 204,
    mayWait: true,
    response: z.void(),
    handle: ({ tx, params }) => deleteAgent(tx, params.id),
  }),
];
