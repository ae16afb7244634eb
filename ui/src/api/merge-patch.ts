import { isSame } from '../text';

type Fields = Record<string, unknown>;

/** The JSON Merge Patch that turns `before` into `after`. */
export function mergePatchOf(before: object, after: object): Fields {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  const entries = [...keys].flatMap((key): [string, unknown][] => {
    const [old, now] = [(before as Fields)[key], (after as Fields)[key]];
    if (isSame(old, now)) return [];
    return [[key, isObject(old) && isObject(now) ? mergePatchOf(old, now) : (now ?? null)]];
  });
  return Object.fromEntries(entries);
}

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
