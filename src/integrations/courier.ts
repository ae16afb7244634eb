import type { Response } from 'undici';
import type { Channel } from '../domain/notification/channel.js';
import type { Message, Outcome } from '../domain/notification/model.js';
import { slackPayload } from '../domain/notification/slack.js';
import { teamsPayload } from '../domain/notification/teams.js';
import { webhookHeaders, webhookPayload } from '../domain/notification/webhook.js';
import { describeFailure, readBody, retryAfterMs } from './answers.js';
import { destinationOf } from './channel-files.js';
import type { Outbound } from './outbound.js';
import { OutboundRefusal } from './redirects.js';

const TIMEOUT_MS = 10_000;
const LONGEST_ANSWER = 1024;
const PAYLOADS = { slack: slackPayload, teams: teamsPayload, webhook: webhookPayload };

/** The message itself is at fault. A wrong URL or secret can still be mended, and is retried. */
const FINAL_STATUSES = [400, 410, 413, 422];

export interface Parcel {
  deliveryId: string;
  channel: string;
  message: Message;
}

/** Makes one attempt at a delivery. */
export class Courier {
  constructor(
    private readonly outbound: Outbound,
    private readonly options: { channels: Channel[]; isDev: boolean; userAgent: string },
  ) {}

  /** Rejects only once `cancelled` has fired. */
  async send(parcel: Parcel, cancelled: AbortSignal): Promise<Outcome> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      return await outcomeOf(await this.post(parcel, AbortSignal.any([cancelled, timeout])));
    } catch (error) {
      cancelled.throwIfAborted();
      const kind = error instanceof OutboundRefusal ? 'refused' : 'unavailable';
      // Using `timeout` here also keeps it from being collected before it fires.
      return { kind, status: null, error: describeFailure(timeout.reason ?? error) };
    }
  }

  private async post(parcel: Parcel, signal: AbortSignal): Promise<Response> {
    const { channels, isDev, userAgent } = this.options;
    const channel = channels.find(({ name }) => name === parcel.channel);
    if (!channel) throw new Error(`This worker's settings have no channel "${parcel.channel}"`);

    const { url, secret } = await destinationOf(channel, isDev);
    const body = JSON.stringify(PAYLOADS[channel.type](parcel.message));
    const attempt = { deliveryId: parcel.deliveryId, body, time: new Date(), secret };
    const headers = {
      'content-type': 'application/json',
      'user-agent': userAgent,
      ...webhookHeaders(attempt, channel.headerPrefix),
    };
    return this.outbound.fetch({ url, method: 'POST', headers, body, signal });
  }
}

async function outcomeOf(response: Response): Promise<Outcome> {
  const { status, headers, url } = response;
  if (response.ok) {
    await response.body?.cancel().catch(() => undefined);
    return { kind: 'delivered', status };
  }
  // Slack names the cause in a word. Any other body could echo the URL, or tell of another network.
  const body = String(await readBody(response, LONGEST_ANSWER).catch(() => '')).trim();
  const isCause = /^[a-z_]{1,60}$/.test(body) && !url.includes(body);
  const error = `The receiver answered ${status}${isCause ? ` (${body})` : ''}.`;
  if (FINAL_STATUSES.includes(status)) return { kind: 'refused', status, error };
  const waitMs = retryAfterMs((name) => headers.get(name));
  return { kind: 'unavailable', status, error, retryAfterMs: waitMs };
}
