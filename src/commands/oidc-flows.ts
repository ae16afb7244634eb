import { networkOf } from '../domain/access/network.js';
import { DomainError } from '../domain/errors.js';
import { sha256 } from '../domain/hash.js';
import type { Database } from '../store/database.js';
import { insertFlow, takeFlow } from '../store/oidc-flows.js';
import { countAttempt } from '../store/sign-ins.js';
import type { Terms } from './sign-ins.js';

// A flow is one trip of a browser to the identity provider and back.

export const FLOW_LIFETIME_MS = 10 * 60_000;
const WINDOW_MS = 5 * 60_000;
const FLOWS_PER_ALLOWED_FAILURE = 100;

export interface Flow {
  key: string;
  state: string;
  nonce: string;
  verifier: string;
}

/** Derived from the browser's cookie, so no other browser can finish it and no secret is stored. */
export function flowOf(browserSecret: string, state: string): Flow {
  const derive = (purpose: string): string =>
    sha256(JSON.stringify([purpose, browserSecret, state]));
  return { state, key: derive('key'), nonce: derive('nonce'), verifier: derive('verifier') };
}

export async function beginFlow(
  { manager }: Database,
  { key }: Flow,
  returnTo: string,
  terms: Terms,
): Promise<void> {
  // Anyone can begin one, and each costs a row and a request to the provider.
  const counter = sha256(`flows ${networkOf(terms.address)}`);
  const { count } = await countAttempt(manager, counter, WINDOW_MS);
  if (count > terms.maxFailures * FLOWS_PER_ALLOWED_FAILURE) {
    throw new DomainError({
      kind: 'throttled',
      code: 'too_many_sign_ins',
      message: 'Too many sign-ins were begun from your address (limits.failedSignIns).',
      remedy: 'Try again in five minutes.',
    });
  }
  await insertFlow(manager, { key, returnTo, lifetimeMs: FLOW_LIFETIME_MS });
}

/** Returns the page that was asked for. */
export async function endFlow({ manager }: Database, { key }: Flow): Promise<string> {
  const returnTo = await takeFlow(manager, key);
  if (returnTo !== undefined) return returnTo;
  throw new DomainError({
    kind: 'unauthenticated',
    code: 'unknown_flow',
    message: 'This sign-in took over ten minutes, was used before, or began in another browser.',
    remedy: 'Sign in again, with cookies allowed.',
  });
}
