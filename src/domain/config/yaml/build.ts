import { isAlias, isMap, isScalar, type Alias, type ParsedNode, type Scalar } from 'yaml';
import type { YAMLMap, YAMLSeq } from 'yaml';
import { quote } from '../finding.js';
import type { ConfigLimits } from '../limits.js';
import { YamlProblem, emptyScalar, isMergeKey, mergeSources } from './tree.js';
import { tooDeep, tooManyAliases } from './tree.js';
import type { YamlEntry, YamlList, YamlMap, YamlNode, YamlScalar } from './tree.js';

export interface Leniency {
  /** From this depth on, a mapping may repeat a key. The root has depth 1. */
  repeatedKeysFrom?: number;
}

interface Anchor {
  /** Absent while the anchored node is still being built. */
  node?: YamlNode;
  bytes: number;
  height: number;
}

const STYLES: Partial<Record<Scalar.Type, YamlScalar['style']>> = {
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
  BLOCK_FOLDED: 'block',
  BLOCK_LITERAL: 'block',
};

/** Turns the library's nodes into a tree in one pass. Aliases are measured, never copied. */
export class TreeBuilder {
  private readonly source: string;
  private readonly limits: ConfigLimits;
  private readonly repeatedKeysFrom: number;
  private readonly anchors = new Map<string, Anchor>();
  private expandedBytes: number;
  private deepest = 0;

  constructor(source: string, limits: ConfigLimits, leniency: Leniency = {}) {
    this.repeatedKeysFrom = leniency.repeatedKeysFrom ?? Infinity;
    this.source = source;
    this.limits = limits;
    this.expandedBytes = Buffer.byteLength(source);
  }

  /** `depth` counts the collections around the node. */
  build(parsed: ParsedNode, depth = 0, inFlow = false): YamlNode {
    if (isAlias(parsed)) return this.resolve(parsed, depth);
    if (parsed.anchor === undefined) return this.convert(parsed, depth, inFlow);

    // An anchor may be defined again; each alias takes the latest definition before it.
    const anchor: Anchor = { bytes: 0, height: 0 };
    this.anchors.set(parsed.anchor, anchor);
    const { deepest, expandedBytes } = this;
    this.deepest = depth;
    anchor.node = this.convert(parsed, depth, inFlow);
    const written = this.source.slice(parsed.range[0], parsed.range[1]);
    anchor.bytes = Buffer.byteLength(written) + this.expandedBytes - expandedBytes;
    anchor.height = this.deepest - depth;
    this.deepest = Math.max(deepest, this.deepest);
    return anchor.node;
  }

  private convert(
    parsed: Scalar.Parsed | YAMLMap.Parsed | YAMLSeq.Parsed,
    depth: number,
    inFlow: boolean,
  ): YamlNode {
    const [start, end] = parsed.range;
    if (isScalar(parsed)) {
      const style = STYLES[parsed.type ?? 'PLAIN'] ?? (inFlow ? 'flow' : 'plain');
      const scalar: YamlScalar = { kind: 'scalar', text: parsed.source, style, start, end };
      return parsed.tag ? { ...scalar, tag: parsed.tag } : scalar;
    }
    this.reach(depth + 1, start);
    return isMap(parsed) ? this.map(parsed, depth + 1) : this.list(parsed, depth + 1);
  }

  private list(parsed: YAMLSeq.Parsed, depth: number): YamlList {
    const items = parsed.items.map((item) => this.build(item, depth, parsed.flow));
    return { kind: 'list', start: parsed.range[0], items };
  }

  private map(parsed: YAMLMap.Parsed, depth: number): YamlMap {
    const seen = new Set<string>();
    const entries = parsed.items.map((pair): YamlEntry => {
      const [start, end] = pair.key.range;
      const key = this.build(pair.key, depth, parsed.flow);
      if (key.kind !== 'scalar') {
        const message = 'has a list or mapping as a key. Fill in any {{ template }}, or quote it.';
        throw new YamlProblem('yaml_syntax', start, message);
      }
      if (seen.has(key.text)) throw duplicateKey(key.text, start);
      if (depth < this.repeatedKeysFrom) seen.add(key.text);
      const value = pair.value ? this.build(pair.value, depth, parsed.flow) : emptyScalar(end);
      if (isMergeKey(key) && mergeSources(value).some((each) => each.kind !== 'map')) {
        const message = 'merges something that is not a mapping. Give "<<" an alias of a mapping.';
        throw new YamlProblem('invalid_merge', start, message);
      }
      return { key, value };
    });
    return { kind: 'map', start: parsed.range[0], entries };
  }

  private resolve(alias: Alias.Parsed, depth: number): YamlNode {
    const [offset] = alias.range;
    const anchor = this.anchors.get(alias.source);
    if (!anchor?.node) {
      const problem = anchor
        ? 'inside its own anchor. Move it out.'
        : 'before any such anchor. Define the anchor first, or quote text that starts with "*".';
      // Not named, since it may be a password that starts with "*".
      throw new YamlProblem('invalid_alias', offset, `uses an alias ${problem}`);
    }
    this.reach(depth + anchor.height, offset);
    this.expandedBytes += anchor.bytes;
    if (this.expandedBytes > this.limits.maxExpandedBytes) {
      throw tooManyAliases(offset, this.limits.maxExpandedBytes);
    }
    return anchor.node;
  }

  private reach(depth: number, offset: number): void {
    if (depth > this.limits.maxDepth) throw tooDeep(offset, this.limits.maxDepth);
    this.deepest = Math.max(this.deepest, depth);
  }
}

function duplicateKey(key: string, offset: number): YamlProblem {
  const remedy = key === '<<' ? 'Merge several with <<: [*a, *b].' : 'Join the two, or rename one.';
  return new YamlProblem('duplicate_key', offset, `has a duplicate key ${quote(key)}. ${remedy}`);
}
