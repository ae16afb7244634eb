import { entriesOf, type YamlMap } from '../yaml/tree.js';
import { SEPARATOR } from './fields.js';
import { eachValue, remove, type Pruner } from './prune.js';

/** The top-level keys, split into their parts. */
interface Branch {
  isKey: boolean;
  next: Map<string, Branch>;
}

/**
 * A top-level key such as `a::b` replaces the `b` under a shorter key such as `a`, whichever is
 * written first, and in whichever entry of a bundle.
 */
export function withoutDisplaced(root: YamlMap): YamlMap {
  const written = entriesOf(root);
  if (!written.some(({ key }) => key.text.includes(SEPARATOR))) return root;
  const trunk: Branch = { isKey: false, next: new Map() };
  const branches = written.map((entry) => ({ ...entry, branch: grow(trunk, entry.key.text) }));
  const entries = branches.flatMap(({ key, value, branch }) => {
    const kept = withoutKeysBeyond(branch)(value);
    return kept ? [{ key, value: kept }] : [];
  });
  return { kind: 'map', start: root.start, entries };
}

function grow(trunk: Branch, key: string): Branch {
  let branch = trunk;
  for (const part of key.split(SEPARATOR)) {
    const next: Branch = branch.next.get(part) ?? { isKey: false, next: new Map() };
    branch.next.set(part, next);
    branch = next;
  }
  branch.isKey = true;
  return branch;
}

function withoutKeysBeyond({ next }: Branch): Pruner {
  return eachValue((part) => {
    const branch = next.get(part);
    return branch && (branch.isKey ? remove : withoutKeysBeyond(branch));
  });
}
