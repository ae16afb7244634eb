import type { Finding } from '../finding.js';
import { formatBytes } from '../limits.js';
import { locatorFor, type Span } from '../source.js';

/** Scalars stay text, since only the agent can say which type each has. */
export interface YamlScalar extends Span {
  kind: 'scalar';
  text: string;
  /** A `flow` scalar is a plain one inside brackets or braces, where fewer characters are legal. */
  style: 'plain' | 'flow' | 'single' | 'double' | 'block';
  tag?: string;
}

export interface YamlList {
  kind: 'list';
  start: number;
  items: YamlNode[];
}

export interface YamlMap {
  kind: 'map';
  start: number;
  /** As written, merge keys included; `entriesOf` resolves those. */
  entries: YamlEntry[];
}

export interface YamlEntry {
  key: YamlScalar;
  value: YamlNode;
}

/** An alias is the very node of its anchor, so one node can have several parents. */
export type YamlNode = YamlScalar | YamlList | YamlMap;

export interface YamlDocument {
  root: YamlNode;
  comments: Span[];
}

/** Ends the reading of a file. The message continues "Line N …". */
export class YamlProblem extends Error {
  readonly code: string;
  readonly offset: number;

  constructor(code: string, offset: number, message: string) {
    super(message);
    this.code = code;
    this.offset = offset;
  }
}

export function findingOf({ code, offset, message }: YamlProblem, body: string): Finding {
  const position = locatorFor(body)(offset);
  return { code, message: `Line ${position.line} ${message}`, ...position };
}

export function tooManyAliases(offset: number, maxExpandedBytes: number): YamlProblem {
  const limit = formatBytes(maxExpandedBytes);
  const message = `takes the file past the alias expansion limit of ${limit}. Use fewer aliases.`;
  return new YamlProblem('too_many_aliases', offset, message);
}

export function tooDeep(offset: number, maxDepth: number): YamlProblem {
  const message = `is nested past the depth limit of ${maxDepth} levels. Flatten the config.`;
  return new YamlProblem('too_deep', offset, message);
}

export function emptyScalar(offset: number): YamlScalar {
  return { kind: 'scalar', text: '', style: 'plain', start: offset, end: offset };
}

function isUnquoted(node: YamlScalar): boolean {
  return node.style === 'plain' || node.style === 'flow';
}

export function isNull(node: YamlNode): boolean {
  return node.kind === 'scalar' && isUnquoted(node) && /^(?:|~|null|Null|NULL)$/.test(node.text);
}

export function isMergeKey(key: YamlScalar): boolean {
  return key.text === '<<' && isUnquoted(key);
}

export function mergeSources(value: YamlNode): YamlNode[] {
  return value.kind === 'list' ? value.items : [value];
}

/** A mapping's entries with `<<` resolved: its own keys win, then earlier sources over later. */
export function entriesOf(map: YamlMap): YamlEntry[] {
  if (!map.entries.some(({ key }) => isMergeKey(key))) return map.entries;
  const entries = new Map<string, YamlEntry>();
  const visited = new Set<YamlNode>();
  const collect = (source: YamlNode): void => {
    if (source.kind !== 'map' || visited.has(source)) return;
    visited.add(source);
    for (const entry of source.entries) {
      if (!isMergeKey(entry.key) && !entries.has(entry.key.text))
        entries.set(entry.key.text, entry);
    }
    for (const { key, value } of source.entries) {
      if (isMergeKey(key)) mergeSources(value).forEach(collect);
    }
  };
  collect(map);
  return [...entries.values()];
}
