import type { ConfigFile } from '../dialect.js';
import type { Finding } from '../finding.js';
import type { ConfigLimits } from '../limits.js';
import { locatorFor, type Locator } from '../source.js';
import type { YamlMap, YamlNode, YamlScalar } from '../yaml/tree.js';
import { readRoot } from './root.js';

/** An entry of a bundle. The offsets in its tree count on from those of the entries before it. */
export interface Source {
  key: string;
  base: number;
  root: YamlMap;
  locate: Locator;
}

export type BundleLocator = (offset: number) => Pick<Finding, 'file'> & ReturnType<Locator>;

/** Reads the entries in the order in which they merge. Those that cannot be read give errors. */
export function readSources(
  files: ConfigFile[],
  limits: ConfigLimits,
): { sources: Source[]; errors: Finding[] } {
  const sources: Source[] = [];
  const errors: Finding[] = [];
  let base = 0;
  for (const { key, body } of files.toSorted(inMergeOrder)) {
    const read = readRoot({ body, fragment: true }, limits);
    if ('error' in read) errors.push({ ...read.error, file: key });
    else sources.push({ key, base, root: shifted(read.root, base), locate: locatorFor(body) });
    // An empty value can sit just past the last character.
    base += body.length + 1;
  }
  return { sources, errors };
}

export function locatorAcross(sources: Source[]): BundleLocator {
  return (offset) => {
    let low = 0;
    let high = sources.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((sources[middle]?.base ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    const source = sources[low];
    if (!source) return { line: 1, column: 1 };
    return { file: source.key, ...source.locate(offset - source.base) };
  };
}

/** The supervisor goes by the bytes of the keys, and takes the nameless entry last. */
function inMergeOrder(a: ConfigFile, b: ConfigFile): number {
  const nameless = Number(a.key === '') - Number(b.key === '');
  return nameless || Buffer.compare(Buffer.from(a.key), Buffer.from(b.key));
}

function shifted(root: YamlMap, by: number): YamlMap {
  // A node with several parents is copied once.
  const copies = new Map<YamlNode, YamlNode>();
  const shiftScalar = (scalar: YamlScalar): YamlScalar => ({
    ...scalar,
    start: scalar.start + by,
    end: scalar.end + by,
  });
  const shiftMap = ({ start, entries }: YamlMap): YamlMap => ({
    kind: 'map',
    start: start + by,
    entries: entries.map(({ key, value }) => ({ key: shiftScalar(key), value: shift(value) })),
  });
  const shift = (node: YamlNode): YamlNode => {
    if (node.kind === 'scalar') return shiftScalar(node);
    let copy = copies.get(node);
    copy ??=
      node.kind === 'map'
        ? shiftMap(node)
        : { kind: 'list', start: node.start + by, items: node.items.map(shift) };
    copies.set(node, copy);
    return copy;
  };
  return by === 0 ? root : shiftMap(root);
}
