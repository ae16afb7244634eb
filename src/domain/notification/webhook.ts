import { createHmac } from 'node:crypto';
import { DEFAULT_HEADER_PREFIX } from './channel.js';
import type { Message } from './model.js';

/** Programs read this, so its texts stay as they are. */
export function webhookPayload(message: Message): object {
  const { event, severity, title, summary, link, fields, time } = message;
  return { event, severity, title, summary, link, fields: Object.fromEntries(fields), time };
}

interface Attempt {
  deliveryId: string;
  body: string;
  time: Date;
  /** Only `tidegate dev` does without. */
  secret: string | undefined;
}

export function webhookHeaders(
  { deliveryId, body, time, secret }: Attempt,
  prefix = DEFAULT_HEADER_PREFIX,
): Record<string, string> {
  const timestamp = String(Math.floor(time.getTime() / 1000));
  const headers = { [`${prefix}-Delivery`]: deliveryId, [`${prefix}-Timestamp`]: timestamp };
  if (secret === undefined) return headers;
  const signature = createHmac('sha256', secret).update(`${timestamp}.${body}`).digest('hex');
  return { ...headers, [`${prefix}-Signature`]: `sha256=${signature}` };
}
