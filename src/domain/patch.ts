import { DomainError } from './errors.js';
import { canonicalJson, digestOf } from './hash.js';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** JSON Merge Patch (RFC 7396): objects merge, null removes, anything else replaces. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** The merge patch that turns one object into the other. It is empty if they are the same. */
export function patchBetween(before: object, after: object): Record<string, unknown> {
  const old = new Map<string, unknown>(Object.entries(before));
  const wanted = new Map<string, unknown>(Object.entries(after));
  const changes = [...new Set([...old.keys(), ...wanted.keys()])].flatMap((key) => {
    const [from, to] = [old.get(key), wanted.get(key)];
    if (canonicalJson(from) === canonicalJson(to)) return [];
    return [[key, isObject(from) && isObject(to) ? patchBetween(from, to) : (to ?? null)] as const];
  });
  return Object.fromEntries(changes);
}

/** Covers only what people edit, so that agents' reports never fail an `If-Match`. */
export function entityTag(editable: unknown): string {
  return `"${digestOf(editable).slice(0, 32)}"`;
}

/** `currentTag` is null for what does not exist yet. */
export function assertUnchanged(ifMatch: string | undefined, currentTag: string | null): void {
  if (ifMatch === undefined) return;
  // Proxies that compress an answer mark its tag as weak.
  const tags = ifMatch.split(',').map((tag) => tag.trim().replace(/^W\//, ''));
  if (currentTag !== null && (tags.includes('*') || tags.includes(currentTag))) return;
  throw new DomainError({
    kind: 'precondition',
    code: 'precondition_failed',
    message: 'Someone changed this after you read it, so If-Match no longer fits.',
    remedy: 'Read it again, and repeat your change with the new ETag.',
  });
}
