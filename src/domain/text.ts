const UNSTORABLE = /[\0\p{Surrogate}]/gu;

/** Postgres refuses NUL and half a surrogate pair, and one such string would fail a whole batch. */
function storable(text: string): string {
  return text.replace(UNSTORABLE, '\uFFFD');
}

export function isStorable(text: string): boolean {
  return text.search(UNSTORABLE) === -1;
}

/** A copy of a JSON value with every key and string made storable. */
export function storableJson<Value>(value: Value): Value {
  if (typeof value === 'string') return storable(value) as Value;
  if (Array.isArray(value)) return value.map(storableJson) as Value;
  if (value === null || typeof value !== 'object') return value;
  const entries = Object.entries(value as Record<string, unknown>).map(([key, item]) => [
    storable(key),
    storableJson(item),
  ]);
  return Object.fromEntries(entries) as Value;
}

export function clip(text: string, length: number): string {
  return storable(text.length > length ? `${text.slice(0, length - 1)}…` : text);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
