import { z } from 'zod';
import type { EventName, Severity } from './events.js';

/** Something that people may want to hear of. It is raised with the change that it tells of. */
export interface Notice {
  /** Derived from what happened, so that raising it again does nothing. */
  key: string;
  event: EventName;
  title: string;
  summary: string;
  /** Its page in the web UI. */
  path: string;
  /** Pairs, since jsonb would reorder an object's keys. */
  fields: [name: string, value: string][];
}

/** A notice as it goes out. */
export interface Message extends Omit<Notice, 'key' | 'path'> {
  severity: Severity;
  link: string;
  time: Date;
}

export const deliveryStateSchema = z.enum(['pending', 'delivered', 'failed']);

/** One notice on its way to one channel. */
export interface Delivery {
  id: string;
  noticeKey: string;
  channel: string;
  state: z.infer<typeof deliveryStateSchema>;
  attempts: number;
  /** The HTTP status of the last answer. */
  status: number | null;
  error: string | null;
  createdAt: Date;
  lastAttemptAt: Date | null;
  nextAttemptAt: Date | null;
  givesUpAt: Date;
}

/** How one attempt went. An error never holds the channel's URL. */
export type Outcome =
  | { kind: 'delivered'; status: number }
  | { kind: 'refused'; status: number | null; error: string }
  | { kind: 'unavailable'; status: number | null; error: string; retryAfterMs?: number };

export const DELIVERY_WORKFLOW = 'deliveryWorkflow';

export interface DeliveryInput {
  deliveryId: string;
}
