import { notFound } from '../domain/errors.js';
import type { Delivery } from '../domain/notification/model.js';
import type { Db } from './database.js';
import { Deliveries, Notices, type NoticeRow } from './entities/notifications.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf, query } from './sql.js';

export function hasUnroutedNotices(db: Db): Promise<boolean> {
  return db.existsBy(Notices, { routed: false });
}

/** The oldest that no other worker is routing. They count as routed once this commits. */
export async function claimNotices(db: Db, limit: number): Promise<NoticeRow[]> {
  const notices = await query<NoticeRow>(
    db,
    `UPDATE notices n SET routed = true WHERE key IN (
       SELECT key FROM notices WHERE NOT routed ORDER BY time LIMIT $1 FOR UPDATE SKIP LOCKED)
     RETURNING ${columns('n', propertiesOf(Notices))}`,
    [limit],
  );
  return notices.sort((left, right) => left.time.getTime() - right.time.getTime());
}

export type DeliveryRecord = Delivery & Omit<NoticeRow, 'key' | 'routed'>;

const RECORD = `${columns('d', propertiesOf(Deliveries))},
  ${columns('n', ['event', 'title', 'summary', 'path', 'fields', 'time'])}`;
const WITH_NOTICE = 'deliveries d JOIN notices n ON n.key = d.notice_key';

export async function getDelivery(db: Db, id: string): Promise<DeliveryRecord> {
  const sql = `SELECT ${RECORD} FROM ${WITH_NOTICE} WHERE d.id = $1`;
  const [delivery] = await query<DeliveryRecord>(db, sql, [id]);
  if (!delivery) throw notFound('delivery', id, 'List the deliveries to find its id.');
  return delivery;
}

export async function lockDelivery(db: Db, id: string): Promise<DeliveryRecord> {
  await query(db, 'SELECT FROM deliveries WHERE id = $1 FOR UPDATE', [id]);
  return getDelivery(db, id);
}

export function listDeliveries(
  db: Db,
  { channel, state, event }: { channel?: string; state?: string; event?: string },
  page: PageRequest,
): Promise<Page<DeliveryRecord>> {
  const filter = new Filter()
    .where('d.channel = ?', channel)
    .where('d.state = ?', state)
    .where('n.event = ?', event);
  const key = { column: 'd.id', of: ({ id }: DeliveryRecord) => id };
  return readPage(db, { select: RECORD, from: WITH_NOTICE, filter, key, descending: true }, page);
}

/** Those whose attempt is due. Most are being made; some may have lost their workflow. */
export function readDueDeliveries(db: Db, limit: number): Promise<Delivery[]> {
  return query(
    db,
    `SELECT ${columns('d', propertiesOf(Deliveries))} FROM deliveries d
     WHERE d.state = 'pending' AND d.next_attempt_at < now() ORDER BY d.next_attempt_at LIMIT $1`,
    [limit],
  );
}

export interface ChannelTally {
  channel: string;
  pending: number;
  failed: number;
  lastDeliveredAt: Date | null;
}

export function readChannelTallies(db: Db): Promise<ChannelTally[]> {
  return query(
    db,
    `SELECT channel, count(*) FILTER (WHERE state = 'pending') AS pending,
       count(*) FILTER (WHERE state = 'failed') AS failed,
       max(last_attempt_at) FILTER (WHERE state = 'delivered') AS "lastDeliveredAt"
     FROM deliveries GROUP BY channel`,
  );
}
