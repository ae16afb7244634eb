// A browser can refuse storage, or run out of it. What it refuses then lasts as long as the tab.

const PREFIX = 'tidegate:';
const unstored = new Map<string, unknown>();

export function recall<Value>(key: string): Value | undefined {
  if (unstored.has(key)) return unstored.get(key) as Value;
  try {
    return (JSON.parse(localStorage.getItem(PREFIX + key) ?? 'null') as Value | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Undefined removes the key. */
export function remember(key: string, value: unknown): void {
  try {
    unstored.delete(key);
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    if (value === undefined) return;
    // The older value must not come back after a reload.
    remember(key, undefined);
    unstored.set(key, value);
  }
}

export function keysUnder(start: string): string[] {
  return [...unstored.keys(), ...storedKeys()].filter((key) => key.startsWith(start));
}

function storedKeys(): string[] {
  try {
    const own = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return own.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

/** Calls `listener` whenever another tab writes or removes the key. Returns how to stop. */
export function watch(key: string, listener: () => void): () => void {
  function hear(event: StorageEvent): void {
    if (event.key === PREFIX + key) listener();
  }
  addEventListener('storage', hear);
  return () => removeEventListener('storage', hear);
}
