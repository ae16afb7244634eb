import { z } from 'zod';
import { approveProposal, cancelProposal } from '../../commands/proposals/decisions.js';
import { rejectProposal } from '../../commands/proposals/decisions.js';
import { previewMembership, proposeMembership } from '../../commands/proposals/propose.js';
import { agentIdSchema } from '../../domain/agent/types.js';
import { forbidden } from '../../domain/access/authority.js';
import { isOwner } from '../../domain/access/owners.js';
import { positiveDurationSchema } from '../../domain/duration.js';
import { rulesSchema } from '../../domain/fleet/schema.js';
import { configPolicySchema, membershipOperationSchema } from '../../domain/proposal/change.js';
import { operationSchema } from '../../domain/proposal/change.js';
import { proposalStateSchema, targetOutcomeSchema } from '../../domain/proposal/model.js';
import { DEFAULT_TIMEOUT } from '../../domain/proposal/request.js';
import { findFleets } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { countOutcomes, listProposalTargets } from '../../store/proposal-targets.js';
import { getProposal, listProposals } from '../../store/proposals.js';
import { changeRoute, readRoute } from '../route.js';
import { booleanQuery, dryRunSchema, pageOf, pageQuery } from '../schemas.js';
import { proposalDiffOf, proposalDiffSchema } from '../views/diff.js';
import { evidenceOf, evidenceSchema } from '../views/evidence.js';
import { proposalOf, proposalPlanOf, proposalPlanSchema } from '../views/proposal.js';
import { proposalSchema, proposalSummaryOf, proposalSummarySchema } from '../views/proposal.js';
import { proposalTargetOf, proposalTargetSchema } from '../views/proposal.js';

export const proposalRoutes = [
  readRoute({
    path: '/proposals',
    summary: 'List proposals, newest first',
    permission: 'read',
    query: {
      fleet: z.string().optional(),
      cluster: z.string().optional(),
      state: proposalStateSchema.optional(),
      operation: operationSchema.optional(),
      requester: z.string().optional(),
      live: booleanQuery,
      ...pageQuery,
    },
    response: pageOf(proposalSummarySchema),
    async handle({ db, query, settings }) {
      const page = await listProposals(db, query, query);
      const ids = page.items.map(({ id }) => id);
      const countsOf = await countOutcomes(db, ids);
      return mapPage(page, (each) => proposalSummaryOf(each, countsOf(each.id), settings));
    },
  }),

  readRoute({
    path: '/proposals/:id',
    summary: 'Show a proposal',
    permission: 'read',
    response: proposalSchema,
    handle: async ({ db, params, settings }) =>
      proposalOf(db, await getProposal(db, params.id), settings),
  }),

  readRoute({
    path: '/proposals/:id/targets',
    summary: "List a proposal's agents, in the order in which they run",
    permission: 'read',
    query: { outcome: targetOutcomeSchema.optional(), ...pageQuery },
    response: pageOf(proposalTargetSchema),
    async handle({ db, params, query }) {
      const { id } = await getProposal(db, params.id);
      const page = await listProposalTargets(db, { ...query, proposalId: id }, query);
      return mapPage(page, proposalTargetOf);
    },
  }),

  readRoute({
    path: '/proposals/:id/diff',
    summary: 'Show what a proposal changes, line by line',
    permission: 'read',
    response: proposalDiffSchema,
    withoutSnapshot: true,
    handle: async (call) => proposalDiffOf(call, await getProposal(call.db, call.params.id)),
  }),

  readRoute({
    path: '/proposals/:id/evidence',
    summary: 'Export a final proposal with its snapshot, review, outcomes and audit events',
    permission: 'audit',
    response: evidenceSchema,
    async handle({ db, actor, params, settings }) {
      const proposal = await getProposal(db, params.id);
      // An earlier fleet of the same name was somebody else's.
      const ownsASide = (await findFleets(db, proposal.fleets)).some(
        (fleet) => isOwner(actor, fleet) && fleet.createdAt <= proposal.createdAt,
      );
      if (actor.role !== 'viewer' || ownsASide) return evidenceOf(db, proposal, settings);
      throw forbidden(
        'Evidence holds audit events, which a viewer reads only for fleets that they own.',
        'Ask an operator, an admin or an owner of the fleet.',
      );
    },
  }),

  changeRoute({
    method: 'post',
    path: '/proposals',
    summary: 'Propose to add, move or remove agents, or to set rules',
    permission: 'govern',
    action: 'proposal.create',
    status: 201,
    body: {
      operation: membershipOperationSchema,
      fleet: z.string().describe('For a move, the source.'),
      to: z.string().optional().describe('The destination of a move.'),
      agents: z.array(agentIdSchema).optional().describe('In the order in which they run.'),
      rules: rulesSchema.optional(),
      configPolicy: configPolicySchema.default('keep'),
      version: z
        .string()
        .optional()
        .describe('To deploy. By default, what the destination serves.'),
      batchSize: z.int32().min(1).optional().describe('By default, a twentieth of the targets.'),
      timeout: positiveDurationSchema
        .default(DEFAULT_TIMEOUT)
        .describe('For an agent to apply a config, or to return if it goes offline.'),
      dryRun: dryRunSchema,
    },
    response: z.union([proposalSchema, proposalPlanSchema]),
    async handle({ tx, body, inspector, settings }) {
      const { dryRun, reason, ...request } = body as typeof body & { reason?: string };
      if (dryRun) return proposalPlanOf(await previewMembership(tx, request, inspector));
      return proposalOf(tx.db, await proposeMembership(tx, request, inspector), settings);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/proposals/:id/actions/approve',
    summary: "Approve another user's proposal, as you reviewed it",
    permission: 'operate',
    action: 'proposal.approve',
    status: 200,
    body: { digest: z.string().max(200).describe('The digest of the proposal that you read.') },
    response: proposalSchema,
    async handle({ tx, params, body, inspector, settings }) {
      const approval = { id: params.id, digest: body.digest };
      return proposalOf(tx.db, await approveProposal(tx, approval, inspector), settings);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/proposals/:id/actions/reject',
    summary: "Reject another user's proposal",
    permission: 'operate',
    action: 'proposal.reject',
    status: 200,
    response: proposalSchema,
    handle: async ({ tx, params, settings }) =>
      proposalOf(tx.db, await rejectProposal(tx, params.id), settings),
  }),

  changeRoute({
    method: 'post',
    path: '/proposals/:id/actions/cancel',
    summary: 'Withdraw a proposal, and restore what it has changed',
    permission: 'operate',
    action: 'proposal.cancel',
    status: 200,
    response: proposalSchema,
    handle: async ({ tx, params, settings }) =>
      proposalOf(tx.db, await cancelProposal(tx, params.id), settings),
  }),
];
