import { HEALTH } from './agent-sql.js';
import type { Database } from './database.js';
import { queryWithin } from './pool.js';

type Counts = Partial<Record<string, number>>;

interface Queue {
  count: number;
  oldestSeconds: number;
}

/** The state of the whole installation. Times are Unix seconds, and 0 stands for never. */
export interface Vitals {
  agents: Counts;
  rollouts: Counts;
  proposals: Counts;
  deliveries: Counts;
  waitingWaves: Queue;
  waitingProposals: Queue;
  outbox: Queue;
  deliveryFailedAt: number;
  gitSyncedAt: number;
  releasesPolledAt: number;
  retentionRanAt: number;
}

const countsBy = (label: string, rows: string): string => `(
  SELECT coalesce(json_object_agg(label, count), '{}')
  FROM (SELECT ${label} AS label, count(*) FROM ${rows} GROUP BY 1) AS counted)`;

const queueOf = (since: string, rows: string): string => `(
  SELECT json_build_object('count', count(*),
    'oldestSeconds', greatest(extract(epoch FROM now() - min(${since})), 0))
  FROM ${rows})`;

const latest = (time: string, rows: string): string =>
  `(SELECT coalesce(extract(epoch FROM max(${time})), 0)::float8 FROM ${rows})`;

/** Every agent has a row here, so no wide table is read. */
const STATUSES = 'status_traits s LEFT JOIN gateways g ON g.id = s.gateway_id';

const WAITING_WAVES = `rollouts r, LATERAL (
    SELECT max(e.time) AS asked_at FROM audit_events e
    WHERE e.subject = 'rollout/' || r.id AND e.action = 'rollout.waiting_approval') AS wave
  WHERE r.ended_at IS NULL AND r.state = 'waiting_approval'`;

const WAITING_PROPOSALS = `proposals WHERE ended_at IS NULL AND state = 'waiting_approval'`;

const VITALS = `SELECT
  ${countsBy(HEALTH, STATUSES)} AS agents,
  ${countsBy('state', 'rollouts')} AS rollouts,
  ${countsBy('state', 'proposals')} AS proposals,
  ${countsBy('state', 'deliveries')} AS deliveries,
  ${queueOf('coalesce(wave.asked_at, r.created_at)', WAITING_WAVES)} AS "waitingWaves",
  ${queueOf('created_at', WAITING_PROPOSALS)} AS "waitingProposals",
  ${queueOf('created_at', 'outbox')} AS outbox,
  ${latest('last_attempt_at', `deliveries WHERE state = 'failed'`)} AS "deliveryFailedAt",
  ${latest('last_success_at', 'git_sync')} AS "gitSyncedAt",
  ${latest('last_success_at', 'release_tracker')} AS "releasesPolledAt",
  ${latest('last_success_at', 'retention_state')} AS "retentionRanAt"`;

export async function readVitals(
  database: Database,
  withinMs: number,
): Promise<Vitals | undefined> {
  const [vitals] = await queryWithin<Vitals>(database, withinMs, VITALS);
  return vitals;
}
