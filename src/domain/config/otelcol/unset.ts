import { entriesOf, isNull, type YamlNode } from '../yaml/tree.js';
import { eachValue, under, type Pruner } from './prune.js';

const SECTIONS = ['receivers', 'processors', 'exporters', 'extensions', 'connectors'];

/**
 * A collector reports a setting that is not in use as null, and reads a null as "use it, with its
 * defaults". Fed its own report, one that had only `http` would open a gRPC port too.
 */
export const withoutUnset: Pruner = under(
  Object.fromEntries(SECTIONS.map((section) => [section, eachValue(() => withoutNulls)])),
);

/** A mapping stays even if that empties it, since it was in use. */
function withoutNulls(node: YamlNode): YamlNode {
  if (node.kind === 'list') {
    const items = node.items.map(withoutNulls);
    return items.every((item, index) => item === node.items[index]) ? node : { ...node, items };
  }
  if (node.kind !== 'map') return node;
  const pruned = eachValue(() => (value) => (isNull(value) ? undefined : withoutNulls(value)))(
    node,
  );
  return pruned ?? { ...node, entries: [] };
}

/** Whether a collector wrote this, defaults and all. In what a person writes, a null means "on". */
export function isCollectorsOwnReport(root: YamlNode, logs: YamlNode | undefined): boolean {
  const has = (node: YamlNode | undefined, keys: string[]): boolean =>
    node?.kind === 'map' &&
    keys.every((name) => entriesOf(node).some(({ key }) => key.text === name));
  return has(root, SECTIONS) && has(logs, ['level', 'sampling', 'error_output_paths']);
}
