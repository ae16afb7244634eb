import { z } from 'zod';
import { retryDelivery, testChannel } from '../../commands/notifications.js';
import { deliveryStateSchema } from '../../domain/notification/model.js';
import type { Db } from '../../store/database.js';
import { getDelivery, listDeliveries, readChannelTallies } from '../../store/notifications.js';
import { mapPage, pageThrough } from '../../store/paging.js';
import { changeRoute, readRoute } from '../route.js';
import { pageOf, pageQuery } from '../schemas.js';
import { readUntil } from '../settle.js';
import { channelOf, channelSchema, deliveryOf, deliverySchema } from '../views/notification.js';
import type { DeliveryView } from '../views/notification.js';

async function afterNextAttempt(queued: DeliveryView, { db }: { db: Db }): Promise<DeliveryView> {
  const read = async (): Promise<DeliveryView> => deliveryOf(await getDelivery(db, queued.id));
  return readUntil(read, ({ attempts }) => attempts > queued.attempts);
}

export const notificationRoutes = [
  readRoute({
    path: '/notifications/channels',
    summary: 'List the channels in the settings',
    permission: 'read',
    query: pageQuery,
    response: pageOf(channelSchema),
    async handle({ db, settings, query }) {
      const tallies = await readChannelTallies(db);
      const items = settings.notifications.channels.map((channel) => channelOf(channel, tallies));
      return pageThrough(items, query);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/notifications/channels/:name/actions/test',
    summary: 'Send a test message, and wait up to 20 seconds for the first attempt',
    permission: 'operate',
    action: 'channel.test',
    status: 200,
    response: deliverySchema,
    handle: async ({ tx, params, settings }) =>
      deliveryOf(await testChannel(tx, params.name, settings.notifications.channels)),
    settle: afterNextAttempt,
  }),

  readRoute({
    path: '/notifications/deliveries',
    summary: 'List the deliveries of the last 30 days, newest first',
    permission: 'read',
    query: {
      channel: z.string().optional(),
      event: z.string().optional(),
      state: deliveryStateSchema.optional(),
      ...pageQuery,
    },
    response: pageOf(deliverySchema),
    handle: async ({ db, query }) => mapPage(await listDeliveries(db, query, query), deliveryOf),
  }),

  changeRoute({
    method: 'post',
    path: '/notifications/deliveries/:id/actions/retry',
    summary: 'Try a failed delivery again, and wait up to 20 seconds for the attempt',
    permission: 'operate',
    action: 'delivery.retry',
    status: 200,
    response: deliverySchema,
    handle: async ({ tx, params }) => deliveryOf(await retryDelivery(tx, params.id)),
    settle: afterNextAttempt,
  }),
];
