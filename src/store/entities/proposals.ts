import type { Proposal, ProposalTarget } from '../../domain/proposal/model.js';
import {
  bigint,
  flag,
  integer,
  json,
  key,
  listOf,
  optional,
  partOf,
  table,
  text,
  time,
  uuid,
} from './table.js';

// Triggers refuse every change to a proposal that has ended, and to its targets.

export const Proposals = table<Proposal>(
  'proposals',
  {
    id: key(text),
    change: json,
    sealed: optional(json),
    fleets: listOf(text),
    needs: json,
    reliances: json,
    preview: json,
    digest: text,
    state: text,
    phase: text,
    reason: text,
    advice: optional(text),
    batch: integer,
    batches: integer,
    requester: text,
    motive: optional(text),
    review: optional(json),
    cancelledBy: optional(text),
    result: optional(json),
    hasWorkflow: flag,
    createdAt: time,
    expiresAt: time,
    endedAt: optional(time),
  },
  { indices: [{ name: 'proposals_live', columns: ['state'], where: 'ended_at IS NULL' }] },
);

export const ProposalTargets = table<ProposalTarget>(
  'proposal_targets',
  {
    proposalId: key(text),
    position: key(integer),
    agentId: uuid,
    name: text,
    batch: integer,
    owner: optional(text),
    explicit: flag,
    version: optional(text),
    outcome: text,
    error: optional(text),
    rollbackError: optional(text),
    earlier: optional(json),
    reconfigured: flag,
    awaited: flag,
    attempt: optional(bigint),
    since: optional(time),
    settledAt: optional(time),
  },
  {
    indices: [{ name: 'proposal_targets_batch', columns: ['proposalId', 'batch'] }],
    foreignKeys: [partOf('proposal_targets_proposal', 'proposalId', 'proposals', 'id')],
  },
);
