import { Context } from '@temporalio/activity';
import { Counter, type Registry } from 'prom-client';
import { recordAttempt } from '../commands/notifications.js';
import { runAsSystem } from '../commands/transaction.js';
import { SEVERITIES } from '../domain/notification/events.js';
import type { Delivery, DeliveryInput } from '../domain/notification/model.js';
import type { Courier } from '../integrations/courier.js';
import type { Logger } from '../server/logger.js';
import type { Database } from '../store/database.js';
import { getDelivery } from '../store/notifications.js';
import { databaseTime } from '../store/sql.js';
import { attend } from './attend.js';

export interface DeliveryActivities {
  /** Returns how long it is until the next attempt, or null once none is left to make. */
  attemptDelivery: (input: DeliveryInput) => Promise<number | null>;
}

interface Means {
  database: Database;
  courier: Courier;
  publicUrl: string;
  metrics: Registry;
  log: Logger;
}

export function deliveryActivities(means: Means): DeliveryActivities {
  const { database, courier, publicUrl, metrics, log } = means;
  const attempts = new Counter({
    name: 'tidegate_delivery_attempts_total',
    help: 'Attempts to deliver a notification.',
    labelNames: ['channel', 'outcome'],
    registers: [metrics],
  });

  async function attempt(deliveryId: string): Promise<number | null> {
    const delivery = await getDelivery(database.manager, deliveryId);
    const waitMs = dueInMs(delivery, await databaseTime(database.manager));
    if (waitMs !== 0) return waitMs;

    const { channel, event, title, summary, fields, time, path } = delivery;
    const link = publicUrl + path;
    const message = { event, severity: SEVERITIES[event], title, summary, link, fields, time };
    const cancelled = Context.current().cancellationSignal;
    const outcome = await courier.send({ deliveryId, channel, message }, cancelled);
    attempts.inc({ channel, outcome: outcome.kind });
    if (outcome.kind !== 'delivered' && delivery.attempts === 0) {
      log.warn({ delivery: deliveryId }, `Cannot deliver ${event} to ${channel}: ${outcome.error}`);
    }
    return runAsSystem(database, async (tx) =>
      dueInMs(await recordAttempt(tx, deliveryId, outcome), tx.now),
    );
  }

  return { attemptDelivery: ({ deliveryId }) => attend(attempt(deliveryId)) };
}

function dueInMs({ nextAttemptAt }: Delivery, now: Date): number | null {
  return nextAttemptAt && Math.max(0, nextAttemptAt.getTime() - now.getTime());
}
