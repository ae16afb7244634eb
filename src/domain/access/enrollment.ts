import type { AgentType } from '../agent/types.js';
import { digestOf } from '../hash.js';
import type { Labels } from '../names.js';

export interface EnrollmentToken {
  id: string;
  name: string;
  labels: Labels;
  agentType: AgentType | null;
  /** Attributes whose values identify an agent across changes of its uid. */
  identity: string[];
  expiresAt: Date | null;
  revokedAt: Date | null;
}

export function isValid(
  token: Pick<EnrollmentToken, 'expiresAt' | 'revokedAt'>,
  now: Date,
): boolean {
  return token.revokedAt === null && (token.expiresAt === null || token.expiresAt > now);
}

/** Why `presented` may not speak for an agent that is bound to `bound`, if it may not. */
export function bindingRefusal(
  bound: EnrollmentToken,
  presented: EnrollmentToken,
  now: Date,
): string | undefined {
  if (bound.id === presented.id) return undefined;
  if (isValid(bound, now)) {
    return (
      'This instance uid belongs to an agent of another enrollment token, which is still valid. ' +
      'Connect with that token, revoke it, or give this agent a uid of its own.'
    );
  }
  if (digestOf(bound.labels) === digestOf(presented.labels)) return undefined;
  return (
    'This instance uid belongs to an agent that enrolled with other labels. ' +
    'Connect with a token that has the same labels, or delete the agent in Tidegate first.'
  );
}

/** Null when the token lists no identity, or the agent leaves out a part of it. */
export function identityKey(
  token: EnrollmentToken,
  attributes: Record<string, unknown>,
): string | null {
  const complete = token.identity.every((key) => Object.hasOwn(attributes, key));
  if (token.identity.length === 0 || !complete) return null;
  return digestOf(Object.fromEntries(token.identity.map((key) => [key, attributes[key]])));
}
