import type { Profile } from '../domain/agent/profile.js';
import { revivedTrial } from '../domain/agent/upgrade-trial.js';
import { pick } from '../domain/collections.js';
import type { Assignment } from '../domain/offer/choose.js';
import type { PackageOrder, UpgradeOrder } from '../domain/upgrade/model.js';
import { HAS_FAILED, IS_AUTOMATIC, IS_OPEN, LIVE_ADMISSIONS } from './agent-sql.js';
import { ASSIGNMENT, ONLINE, WITH_ADMISSION, WITH_PRESENCE } from './agent-sql.js';
import type { Db } from './database.js';
import { Documents, Statuses } from './entities/agents.js';
import type { AgentRow, DocumentRow, StatusRow } from './entities/agents.js';
import { VALID_ORDERS } from './package-orders.js';
import { recordset, updateAll } from './batches.js';
import { columns, propertiesOf, query } from './sql.js';

// What gateways read and write on behalf of their sessions.

export const PROFILE_PROPERTIES = [
  'described',
  'kind',
  'declaredKind',
  'type',
  'bridgeMode',
  'hostName',
  'serviceVersion',
  'fingerprint',
] as const satisfies (keyof Profile)[];

export interface StoredSession {
  agent: Profile & Pick<AgentRow, 'id' | 'instanceUid' | 'tokenId' | 'identityKey'>;
  status: StatusRow;
  online: boolean;
  /** The hash of the effective config that is stored, which may lag the one reported. */
  storedEffectiveHash: string | null;
}

const AGENT_PROPERTIES = [
  'id',
  'instanceUid',
  'tokenId',
  'identityKey',
  ...PROFILE_PROPERTIES,
] as const;

/** Locks every record that has one of these uids, now or as its id, or one of these identities. */
export async function lockSessions(
  db: Db,
  uids: string[],
  identityKeys: string[],
): Promise<StoredSession[]> {
  const locked = await query<{ id: string }>(
    db,
    `SELECT id FROM agents
     WHERE instance_uid = ANY($1::uuid[]) OR id = ANY($1::uuid[]) OR identity_key = ANY($2)
     ORDER BY id FOR NO KEY UPDATE`,
    [uids, identityKeys],
  );
  if (locked.length === 0) return [];

  const statusProperties = propertiesOf(Statuses);
  type Row = Omit<StoredSession, 'agent' | 'status'> & StoredSession['agent'] & StatusRow;
  const rows = await query<Row>(
    db,
    `SELECT ${columns('a', AGENT_PROPERTIES)}, ${columns('s', statusProperties)},
       ${ONLINE} AS online, d.hash AS "storedEffectiveHash"
     FROM ${WITH_PRESENCE}
       LEFT JOIN agent_documents d ON d.agent_id = a.id AND d.kind = 'effective_config'
     WHERE a.id = ANY($1::uuid[]) ORDER BY s.presence_at DESC FOR NO KEY UPDATE OF s`,
    [locked.map(({ id }) => id)],
  );
  return rows.map((row) => ({
    ...pick(row, ['online', 'storedEffectiveHash']),
    agent: pick(row, AGENT_PROPERTIES),
    status: { ...pick(row, statusProperties), upgrade: revivedTrial(row.upgrade) },
  }));
}

export type SessionKey = Pick<StatusRow, 'agentId' | 'session'>;

/** Locks the agents whose session is still the given one, and returns their ids. */
export async function lockCurrentSessions(db: Db, keys: SessionKey[]): Promise<Set<string>> {
  const current = await query<{ id: string }>(
    db,
    `SELECT a.id FROM ${recordset(Statuses, ['agentId', 'session'])}
       JOIN agents a ON a.id = v."agentId"
       JOIN agent_status s ON s.agent_id = a.id AND s.session = v.session
     ORDER BY a.id FOR NO KEY UPDATE`,
    [JSON.stringify(keys.map(({ agentId, session }) => ({ agentId, session })))],
  );
  return new Set(current.map(({ id }) => id));
}

export function writeStatuses(db: Db, statuses: StatusRow[]): Promise<void> {
  const where: (keyof SessionKey)[] = ['agentId', 'session'];
  const set = propertiesOf(Statuses).filter((name) => name !== 'agentId' && name !== 'session');
  return updateAll(db, Statuses, statuses, { where, set });
}

export interface ReportedDocument extends DocumentRow {
  session: number;
}

const WITHOUT_BODIES = (files: string): string => `(
  SELECT coalesce(jsonb_agg(jsonb_build_object('key', file -> 'key', 'body', NULL)), '[]')
  FROM jsonb_array_elements(${files}) AS file)`;

/**
 * The agent's row is locked against recognition as a Bridge, and checked here once more: a body
 * that was on its way before recognition must not land after the purge.
 */
export async function writeDocuments(db: Db, documents: ReportedDocument[]): Promise<void> {
  if (documents.length === 0) return;
  await query(
    db,
    `INSERT INTO agent_documents AS d (agent_id, kind, hash, content, reported_at)
     SELECT a.id, v.kind, v.hash,
       CASE WHEN v.kind = 'effective_config' AND (a.kind = 'bridge' OR NOT a.described)
            THEN ${WITHOUT_BODIES('v.content')} ELSE v.content END,
       v."reportedAt"
     FROM json_to_recordset($1) AS v("agentId" uuid, session bigint, kind text, hash text,
                                     content jsonb, "reportedAt" timestamptz)
       JOIN agents a ON a.id = v."agentId"
       JOIN agent_status s ON s.agent_id = a.id
     WHERE s.session = v.session OR (v.kind = 'effective_config' AND s.effective_hash = v.hash)
     ORDER BY a.id FOR SHARE OF a
     ON CONFLICT (agent_id, kind) DO UPDATE
       SET hash = excluded.hash, content = excluded.content, reported_at = excluded.reported_at`,
    [JSON.stringify(documents)],
  );
}

/** The latest of an unassigned agent is kept, and the first of a member. Never one of a Bridge. */
export async function writeOwnConfigs(
  db: Db,
  documents: Omit<DocumentRow, 'kind'>[],
): Promise<void> {
  if (documents.length === 0) return;
  await query(
    db,
    `INSERT INTO agent_documents AS d (agent_id, kind, hash, content, reported_at)
     SELECT a.id, 'own_config', v.hash, v.content, v."reportedAt"
     FROM ${recordset(Documents, ['agentId', 'hash', 'content', 'reportedAt'])}
       JOIN agents a ON a.id = v."agentId"
     WHERE a.described AND a.kind <> 'bridge'
     ORDER BY a.id FOR SHARE OF a
     ON CONFLICT (agent_id, kind) DO UPDATE
       SET hash = excluded.hash, content = excluded.content, reported_at = excluded.reported_at
       WHERE (SELECT fleet IS NULL FROM agents WHERE id = d.agent_id)`,
    [JSON.stringify(documents)],
  );
}

export async function purgeBodies(db: Db, bridgeIds: string[]): Promise<void> {
  if (bridgeIds.length === 0) return;
  await query(
    db,
    `UPDATE agent_documents SET content = ${WITHOUT_BODIES('content')}
     WHERE kind IN ('effective_config', 'own_config') AND agent_id = ANY($1::uuid[])`,
    [bridgeIds],
  );
}

/** What has been decided about an agent, as its gateway needs it. */
export interface Orders extends Assignment {
  id: string;
  session: number;
  /** Of the description from which `variants` were worked out. */
  fingerprint: string | null;
  /** How long the rollout that admitted it wants it to soak. */
  soakMs: number | null;
  restartAttempt: number;
  restartRequestedAt: Date | null;
  upgrade: UpgradeOrder | null;
  /** For itself, or for the collector whose updater it is. */
  package: PackageOrder | null;
}

const UPGRADE_ORDER = `SELECT json_build_object('rolloutId', lr.id, 'soakMs', lt.soak_ms,
    'version', CASE WHEN lr.state = 'rolling_back' THEN lt.fallback_version ELSE lr.version END,
    'attempt', coalesce(lr.rollback_attempt, lt.attempt),
    'isOpen', ${IS_OPEN}, 'hasFailed', ${HAS_FAILED}, 'isAutomatic', ${IS_AUTOMATIC})
  FROM ${LIVE_ADMISSIONS} AND lr.sort = 'collector'`;

const PACKAGE_ORDER = `SELECT json_build_object('rolloutId', o.rollout_id, 'hash', o.hash,
    'version', o.version, 'file', o.file)
  FROM ${VALID_ORDERS} AND o.installer = a.id ORDER BY o.attempt DESC LIMIT 1`;

export async function readOrders(db: Db, agentIds: string[]): Promise<Orders[]> {
  if (agentIds.length === 0) return [];
  return query(
    db,
    `SELECT ${columns('a', ['id', 'fingerprint', 'restartAttempt', 'restartRequestedAt'])}, ${ASSIGNMENT},
       s.session, t.soak_ms AS "soakMs",
       (${UPGRADE_ORDER}) AS upgrade, (${PACKAGE_ORDER}) AS package
     FROM ${WITH_ADMISSION} WHERE a.id = ANY($1::uuid[])`,
    [agentIds],
  );
}
