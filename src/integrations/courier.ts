import type { Response } from 'undici';
import type { Channel, Endpoint } from '../domain/notification/channel.js';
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

export interface Call {
  deliveryId: string;
  webhook: string;
  payload: object;
}

interface CourierOptions {
  channels: Channel[];
  webhooks: Endpoint[];
  isDev: boolean;
  userAgent: string;
}

/** Makes one attempt at a delivery. Its methods reject only once `cancelled` has fired. */
export class Courier {
  constructor(
    private readonly outbound: Outbound,
    private readonly options: CourierOptions,
  ) {}

  async send(
    { deliveryId, channel: name, message }: Parcel,
    cancelled: AbortSignal,
  ): Promise<Outcome> {
    const channel = this.options.channels.find((each) => each.name === name);
    if (!channel) {
      const error = `This worker's settings have no channel "${name}".`;
      return { kind: 'unavailable', status: null, error };
    }
    return this.attempt(channel, deliveryId, PAYLOADS[channel.type](message), cancelled);
  }

  async callExecutor(
    { deliveryId, webhook, payload }: Call,
    cancelled: AbortSignal,
  ): Promise<Outcome> {
    const endpoint = this.options.webhooks.find(({ name }) => name === webhook);
    if (endpoint) return this.attempt(endpoint, deliveryId, payload, cancelled);
    const error = `This worker's executors.webhooks have none named "${webhook}". Add it there.`;
    return { kind: 'refused', status: null, error };
  }

  private async attempt(
    endpoint: Endpoint,
    deliveryId: string,
    payload: object,
    cancelled: AbortSignal,
  ): Promise<Outcome> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const signal = AbortSignal.any([cancelled, timeout]);
    try {
      return await outcomeOf(
        await this.post(endpoint, deliveryId, JSON.stringify(payload), signal),
      );
    } catch (error) {
      cancelled.throwIfAborted();
      const kind = error instanceof OutboundRefusal ? 'refused' : 'unavailable';
      // Using `timeout` here also keeps it from being collected before it fires.
      return { kind, status: null, error: describeFailure(timeout.reason ?? error) };
    }
  }

  private async post(
    endpoint: Endpoint,
    deliveryId: string,
    body: string,
    signal: AbortSignal,
  ): Promise<Response> {
    const { isDev, userAgent } = this.options;
    const { url, secret } = await destinationOf(endpoint, isDev);
    const headers = {
      'content-type': 'application/json',
      'user-agent': userAgent,
      ...webhookHeaders({ deliveryId, body, time: new Date(), secret }, endpoint.headerPrefix),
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
