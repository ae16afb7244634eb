export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  const result: Item[][] = [];
  for (let start = 0; start < items.length; start += size) {
    result.push(items.slice(start, start + size));
  }
  return result;
}

/** The distinct values, without null and undefined. */
export function distinct<Item>(items: Iterable<Item | null | undefined>): Item[] {
  return [...new Set(items)].filter((item) => item != null);
}

export function pick<Row, Name extends keyof Row>(
  row: Row,
  properties: readonly Name[],
): Pick<Row, Name> {
  const part = {} as Pick<Row, Name>;
  for (const property of properties) part[property] = row[property];
  return part;
}
