import { entriesOf, type YamlNode } from '../yaml/tree.js';

/** Returns the very node to keep it, a copy with less in it, or undefined to remove it. */
export type Pruner = (node: YamlNode) => YamlNode | undefined;

export const remove: Pruner = () => undefined;

/** Prunes a mapping's values, each by the pruner for its key. It goes too if that empties it. */
export function eachValue(prunerFor: (key: string) => Pruner | undefined): Pruner {
  return (node) => {
    if (node.kind !== 'map') return node;
    const before = entriesOf(node);
    const entries = before.flatMap((entry) => {
      const prune = prunerFor(entry.key.text);
      const value = prune ? prune(entry.value) : entry.value;
      if (value === entry.value) return [entry];
      return value ? [{ key: entry.key, value }] : [];
    });
    if (before.every((entry, index) => entry === entries[index])) return node;
    return entries.length > 0 ? { ...node, entries } : undefined;
  };
}

export function under(pruners: Record<string, Pruner | undefined>): Pruner {
  return eachValue((key) => (Object.hasOwn(pruners, key) ? pruners[key] : undefined));
}

/** Removes items from a list. It goes too if that empties it. */
export function withoutItems(isUnwanted: (item: YamlNode) => boolean): Pruner {
  return (node) => {
    if (node.kind !== 'list') return node;
    const items = node.items.filter((item) => !isUnwanted(item));
    if (items.length === node.items.length) return node;
    return items.length > 0 ? { ...node, items } : undefined;
  };
}
