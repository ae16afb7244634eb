import { after } from '../domain/duration.js';
import { conflict, notFound } from '../domain/errors.js';
import type { Channel } from '../domain/notification/channel.js';
import { wants } from '../domain/notification/events.js';
import { DELIVERY_WORKFLOW } from '../domain/notification/model.js';
import type { Delivery, DeliveryInput, Outcome } from '../domain/notification/model.js';
import { testNotice } from '../domain/notification/notices.js';
import { afterAttempt, RETRY_FOR_MS } from '../domain/notification/retry.js';
import { Deliveries, Notices } from '../store/entities/notifications.js';
import { claimNotices, getDelivery, lockDelivery } from '../store/notifications.js';
import { readDueDeliveries, type DeliveryRecord } from '../store/notifications.js';
import { insertAll } from '../store/batches.js';
import { newId } from './secrets.js';
import type { Tx } from './transaction.js';

const NOTICES_PER_PASS = 100;
const REVIVALS_PER_PASS = 500;

/** Only workers know the channels, so whoever raises a notice leaves this to them. */
export async function routeNotices(tx: Tx, channels: Channel[]): Promise<number> {
  const notices = await claimNotices(tx.db, NOTICES_PER_PASS);
  const deliveries = notices.flatMap(({ key, event }) =>
    channels.filter((channel) => wants(channel, event)).map(({ name }) => queue(tx, key, name)),
  );
  await insertAll(tx.db, Deliveries, deliveries);
  return notices.length;
}

export async function testChannel(
  tx: Tx,
  name: string,
  channels: Channel[],
): Promise<DeliveryRecord> {
  const scope = { subject: `channel/${name}` };
  tx.authorize('operate', null, scope);
  if (!channels.some((channel) => channel.name === name)) {
    throw notFound('channel', name, 'List the channels, or add it to notifications.channels.');
  }
  const notice = testNotice(newId(tx.now), name, tx.actor);
  const delivery = queue(tx, notice.key, name);
  await insertAll(tx.db, Notices, [{ ...notice, time: tx.now, routed: true }]);
  await insertAll(tx.db, Deliveries, [delivery]);
  tx.audit('channel.test', scope, { after: { delivery: delivery.id } });
  return getDelivery(tx.db, delivery.id);
}

/** Gives a failed delivery another day, under the same id. */
export async function retryDelivery(tx: Tx, id: string): Promise<DeliveryRecord> {
  const scope = { subject: `delivery/${id}` };
  tx.authorize('operate', null, scope);
  const failed = await lockDelivery(tx.db, id);
  if (failed.state !== 'failed') {
    const remedy = 'Only a delivery that has failed can be retried.';
    throw conflict('wrong_state', `Delivery ${id} is ${failed.state}.`, remedy);
  }
  const delivery = { ...failed, ...dueNow(tx) };
  await insertAll(tx.db, Deliveries, [delivery], 'replace');
  tx.audit('delivery.retry', scope, { after: { channel: delivery.channel } });
  startWorkflow(tx, delivery);
  return delivery;
}

export async function recordAttempt(tx: Tx, id: string, outcome: Outcome): Promise<Delivery> {
  const before = await lockDelivery(tx.db, id);
  if (before.state !== 'pending') return before;
  const delivery = afterAttempt(before, outcome, tx.now);
  await insertAll(tx.db, Deliveries, [delivery], 'replace');
  if (delivery.state === 'failed') {
    const { channel, attempts, error } = delivery;
    const details = { channel, event: before.event, attempts, error };
    tx.audit('delivery.failed', { subject: `delivery/${id}` }, { after: details });
  }
  return delivery;
}

export async function reviveDeliveries(tx: Tx): Promise<void> {
  const due = await readDueDeliveries(tx.db, REVIVALS_PER_PASS);
  for (const delivery of due) startWorkflow(tx, delivery);
}

function queue(tx: Tx, noticeKey: string, channel: string): Delivery {
  const delivery = {
    id: newId(tx.now),
    noticeKey,
    channel,
    attempts: 0,
    status: null,
    error: null,
    createdAt: tx.now,
    lastAttemptAt: null,
    ...dueNow(tx),
  };
  startWorkflow(tx, delivery);
  return delivery;
}

function dueNow({ now }: Tx): Pick<Delivery, 'state' | 'nextAttemptAt' | 'givesUpAt'> {
  return { state: 'pending', nextAttemptAt: now, givesUpAt: after(now, RETRY_FOR_MS) };
}

/** A retry has an id of its own: the workflow that gave up may not have closed yet. */
function workflowIdOf({ noticeKey, channel, createdAt, givesUpAt }: Delivery): string {
  const first = `delivery/${noticeKey}/${channel}`;
  const dueSince = after(givesUpAt, -RETRY_FOR_MS);
  return dueSince > createdAt ? `${first}/retry/${dueSince.toISOString()}` : first;
}

function startWorkflow(tx: Tx, delivery: Delivery): void {
  const { id, noticeKey, channel } = delivery;
  tx.startWorkflow({
    workflowId: workflowIdOf(delivery),
    name: DELIVERY_WORKFLOW,
    payload: { deliveryId: id } satisfies DeliveryInput,
    summary: `Deliver ${noticeKey} to channel ${channel}`,
  });
}
