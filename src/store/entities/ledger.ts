import type { AuditEvent } from '../../domain/audit/chain.js';
import { bigint, integer, json, key, listOf, optional, table, text, time, uuid } from './table.js';

/** The one row that every change locks last, so that its numbers follow the order of commits. */
export interface LedgerRow {
  id: number;
  revision: number;
  auditSeq: number;
  auditHash: string;
}

export const Ledger = table<LedgerRow>('ledger', {
  id: key(integer),
  revision: bigint,
  auditSeq: bigint,
  auditHash: text,
});

/** Names what one commit changed. A name whose row is gone is a tombstone. */
export interface ChangeRow {
  revision: number;
  fleets: string[];
  agents: string[];
  tokens: string[];
  time: Date;
}

export const Changes = table<ChangeRow>('changes', {
  revision: key(bigint),
  fleets: listOf(text),
  agents: listOf(uuid),
  tokens: listOf(text),
  time,
});

export const AuditEvents = table<AuditEvent>(
  'audit_events',
  {
    seq: key(bigint),
    time,
    actor: text,
    action: text,
    outcome: text,
    subject: text,
    fleets: listOf(text),
    agents: listOf(uuid),
    reason: optional(text),
    before: optional(json),
    after: optional(json),
    hash: text,
  },
  { indices: [{ name: 'audit_events_subject', columns: ['subject'] }] },
);

export interface OutboxMessage {
  kind: 'start' | 'signal';
  workflowId: string;
  /** The workflow type to start, or the signal to send. */
  name: string;
  payload: object;
  /** One line for Temporal's web UI. */
  summary: string | null;
}

export interface OutboxRow extends OutboxMessage {
  id: number;
  createdAt: Date;
}

export const Outbox = table<OutboxRow>('outbox', {
  id: { ...key(bigint), generated: 'increment' },
  kind: text,
  workflowId: text,
  name: text,
  payload: json,
  summary: optional(text),
  createdAt: { ...time, default: () => 'now()' },
});

/** One row. */
export const RetentionState = table<{ id: number; lastSuccessAt: Date | null }>('retention_state', {
  id: key(integer),
  lastSuccessAt: optional(time),
});

/** Events that are raised at most once. */
export const RaisedEvents = table<{ key: string }>('raised_events', { key: key(text) });

export interface ReplayRow {
  /** A hash of the caller's credential and the key. */
  id: string;
  requestHash: string;
  /** Encrypted with that credential, since an answer may hold a new token. */
  answer: string;
  createdAt: Date;
}

export const Replays = table<ReplayRow>('idempotency_keys', {
  id: key(text),
  requestHash: text,
  answer: text,
  createdAt: time,
});
