import { z } from 'zod';
import { channelTypeSchema, type Channel } from '../../domain/notification/channel.js';
import { SEVERITIES, severitySchema } from '../../domain/notification/events.js';
import { deliveryStateSchema } from '../../domain/notification/model.js';
import type { ChannelTally, DeliveryRecord } from '../../store/notifications.js';
import { timeOf, timeSchema } from '../schemas.js';

export const channelSchema = z
  .object({
    name: z.string(),
    type: channelTypeSchema,
    events: z.array(z.string()).describe('Empty for all.'),
    minSeverity: severitySchema,
    pending: z.number().describe('Deliveries that are still being tried.'),
    failed: z.number().describe('Deliveries in the log that were given up.'),
    lastDeliveredAt: timeSchema.nullable(),
  })
  .meta({ id: 'Channel' });

export type ChannelView = z.infer<typeof channelSchema>;

/** Without its URL, which can be a secret. */
export function channelOf(channel: Channel, tallies: ChannelTally[]): ChannelView {
  const { name, type, events, minSeverity } = channel;
  const tally = tallies.find((each) => each.channel === name);
  const { pending = 0, failed = 0, lastDeliveredAt = null } = tally ?? {};
  return {
    name,
    type,
    events,
    minSeverity,
    pending,
    failed,
    lastDeliveredAt: timeOf(lastDeliveredAt),
  };
}

export const deliverySchema = z
  .object({
    id: z.string().describe('Each attempt carries it, in the `-Delivery` header.'),
    channel: z.string(),
    event: z.string(),
    severity: severitySchema,
    title: z.string(),
    state: deliveryStateSchema,
    attempts: z.number(),
    status: z.number().nullable().describe('The HTTP status of the last answer.'),
    error: z.string().nullable(),
    createdAt: timeSchema,
    lastAttemptAt: timeSchema.nullable(),
    nextAttemptAt: timeSchema.nullable(),
  })
  .meta({ id: 'Delivery' });

export type DeliveryView = z.infer<typeof deliverySchema>;

export function deliveryOf(delivery: DeliveryRecord): DeliveryView {
  const { id, channel, event, title, state, attempts, status, error } = delivery;
  return {
    id,
    channel,
    event,
    severity: SEVERITIES[event],
    title,
    state,
    attempts,
    status,
    error,
    createdAt: delivery.createdAt.toISOString(),
    lastAttemptAt: timeOf(delivery.lastAttemptAt),
    nextAttemptAt: timeOf(delivery.nextAttemptAt),
  };
}
