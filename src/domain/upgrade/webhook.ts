import { z } from 'zod';
import { invalid } from '../errors.js';
import { checkAddress, endpointShape, namedOnce, type Endpoint } from '../notification/channel.js';
import type { Outcome } from '../notification/model.js';
import { platformOf } from './assets.js';
import type { ExecutorCall, UpgradeRollout } from './model.js';

export const executorWebhooksSchema = z.preprocess(
  (value) => value ?? [],
  z
    .array(z.strictObject(endpointShape).superRefine(checkAddress))
    .superRefine(namedOnce('webhooks')),
);

export function assertWebhookExists(name: unknown, webhooks: Endpoint[]): void {
  const names = webhooks.map((webhook) => webhook.name);
  if (typeof name !== 'string' || names.includes(name)) return;
  throw invalid(
    'unknown_webhook',
    "The fleet's collector.webhook is not among executors.webhooks in the server's settings.",
    names.length > 0 ? `Name one of ${names.join(', ')}, or add it there.` : 'Add it there first.',
  );
}

/** Keeps a call's body well below the megabyte at which many receivers stop. */
export const AGENTS_PER_CALL = 1000;

/** A collector that a call is about. */
export interface Callee {
  id: string;
  name: string;
  hostName: string | null;
  os: string | null;
  arch: string | null;
  wave: number;
  /** The version that it had at its admission. */
  earlier: string;
}

/** Programs read this, so its names stay as they are. */
export function callPayload(
  { id, fleet, version, upgrade }: UpgradeRollout,
  { action }: ExecutorCall,
  callees: Callee[],
  link: string,
): object {
  const agents = callees.map(({ earlier, os, arch, ...agent }) => ({
    ...agent,
    ...(platformOf(os, arch) ?? { os: null, arch: null }),
    ...(action === 'upgrade' ? { from: earlier, to: version } : { from: version, to: earlier }),
  }));
  const { distribution } = upgrade.settings;
  return { event: `collector.${action}`, rollout: id, fleet, distribution, version, link, agents };
}

/** The same on every try, so that a receiver can tell a repeat. */
export function callId({ id }: UpgradeRollout, { attempt, after }: ExecutorCall): string {
  return [id, attempt, after].filter(Boolean).join('-');
}

const MOST_TRIES = 9;
const LONGEST_WAIT_MS = 5 * 60_000;

/** Nothing once it is time to give up: a person should hear of that within minutes. */
export function nextTryInMs(tries: number, outcome: Outcome): number | undefined {
  if (outcome.kind !== 'unavailable' || tries >= MOST_TRIES) return undefined;
  const backoffMs = 1000 * 2 ** (tries - 1);
  return Math.min(LONGEST_WAIT_MS, Math.max(backoffMs, outcome.retryAfterMs ?? 0));
}
