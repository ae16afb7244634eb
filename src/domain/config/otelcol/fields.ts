import { entriesOf, isNull, type YamlEntry, type YamlMap, type YamlNode } from '../yaml/tree.js';
import type { Place } from '../report.js';

/** A key of the config with its value. Its place is that of the key. */
export interface Field extends Place {
  name: string;
  value: YamlNode;
}

export const SEPARATOR = '::';

/** Whether only the agent's host can say what this is. `$$` is an escaped dollar sign. */
export function isReference(node: YamlNode): boolean {
  if (node.kind !== 'scalar' || !node.text.includes('${')) return false;
  const unescaped = node.text.replaceAll('$$', '');
  const opening = unescaped.indexOf('${');
  return opening !== -1 && unescaped.includes('}', opening);
}

/** The keys of a mapping as the collector sees them: merged, and with `a::b` nested under `a`. */
export function fieldsOf(map: YamlMap, parentPath: string): Field[] {
  const groups = new Map<string, YamlEntry[]>();
  for (const entry of entriesOf(map).map(nest)) {
    const group = groups.get(entry.key.text);
    if (group) group.push(entry);
    else groups.set(entry.key.text, [entry]);
  }
  return [...groups].map(([name, group]) => ({
    name,
    path: parentPath === '' ? name : `${parentPath}${SEPARATOR}${name}`,
    offset: group[0]?.key.start ?? map.start,
    value: group.map(({ value }) => value).reduce(combiner()),
  }));
}

/** Turns `a::b: value` into `a: {b: value}`. */
export function nest({ key, value }: YamlEntry): YamlEntry {
  const at = key.text.indexOf(SEPARATOR);
  if (at === -1) return { key, value };
  const inner = { key: { ...key, text: key.text.slice(at + SEPARATOR.length) }, value };
  return {
    key: { ...key, text: key.text.slice(0, at) },
    value: { kind: 'map', start: key.start, entries: [inner] },
  };
}

/** Joins the values given for one key, appending to one copy so that the cost stays linear. */
function combiner(): (earlier: YamlNode, later: YamlNode) => YamlNode {
  let joined: YamlMap | undefined;
  return (earlier, later) => {
    if (isNull(later) || isReference(earlier)) return earlier;
    if (earlier.kind !== 'map' || later.kind !== 'map') return later;
    if (earlier !== joined) joined = { ...earlier, entries: [...entriesOf(earlier)] };
    for (const entry of entriesOf(later)) joined.entries.push(entry);
    return joined;
  };
}
