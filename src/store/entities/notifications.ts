import type { Delivery, Notice } from '../../domain/notification/model.js';
import { flag, integer, json, key, optional, partOf, table, text, time } from './table.js';

export interface NoticeRow extends Notice {
  time: Date;
  /** Each channel that wants it has its delivery. */
  routed: boolean;
}

export const Notices = table<NoticeRow>(
  'notices',
  {
    key: key(text),
    event: text,
    title: text,
    summary: text,
    path: text,
    fields: json,
    time,
    routed: flag,
  },
  { indices: [{ name: 'notices_unrouted', columns: ['time'], where: 'NOT routed' }] },
);

export const Deliveries = table<Delivery>(
  'deliveries',
  {
    id: key(text),
    noticeKey: text,
    channel: text,
    state: text,
    attempts: integer,
    status: optional(integer),
    error: optional(text),
    createdAt: time,
    lastAttemptAt: optional(time),
    nextAttemptAt: optional(time),
    givesUpAt: time,
  },
  {
    indices: [
      { name: 'deliveries_once', columns: ['noticeKey', 'channel'], unique: true },
      { name: 'deliveries_pending', columns: ['nextAttemptAt'], where: `state = 'pending'` },
    ],
    foreignKeys: [partOf('deliveries_notice', 'noticeKey', 'notices', 'key')],
  },
);
