import type { Edit } from '../redaction/mask.js';
import { hasVariable } from '../variables.js';
import { tooDeep } from '../yaml/tree.js';
import type { YamlList, YamlMap, YamlNode, YamlScalar } from '../yaml/tree.js';
import { TomlTokens } from './tokens.js';

interface Table {
  map: YamlMap;
  depth: number;
  /** The tables that a dotted key or a header can lead into; of a list, the last. */
  children?: Map<string, Table>;
  /** The list of tables that this one is in. */
  list?: YamlList;
}

const VARIABLE_LINE = /\$\w+(?=[ \t]*(?:[#\r\n]|$))/y;

/** Thrown at a mistake, which the library then finds and words. */
const NOT_TOML = new Error('This is not TOML.');

/**
 * Builds a tree with offsets, which the library does not keep. It runs first, because the library
 * puts no limit on dotted keys and knows no variables.
 */
export class TomlTracer {
  readonly root: YamlMap = { kind: 'map', start: 0, entries: [] };
  readonly variableLines: number[] = [];
  /** Legal text of the same length for each variable outside quotes. */
  readonly standIns: Edit[] = [];
  private readonly tokens: TomlTokens;
  private readonly maxDepth: number;
  private readonly keepsTree: boolean;

  constructor(source: string, maxDepth: number, { keepsTree = true } = {}) {
    this.keepsTree = keepsTree;
    this.tokens = new TomlTokens(source);
    this.maxDepth = maxDepth;
  }

  trace(): void {
    const top: Table = { map: this.root, depth: 1 };
    let current = top;
    try {
      while (this.tokens.peek() !== '') {
        if (this.tokens.take('[')) current = this.header(top);
        else if (!this.variableLine()) this.pair(current);
      }
    } catch (error) {
      if (error !== NOT_TOML) throw error;
    }
  }

  private header(top: Table): Table {
    const isList = this.tokens.take('[');
    const [parent, key] = this.path(top);
    this.expect(']');
    if (!isList) return this.child(parent, key);
    this.expect(']');
    let list = parent.children?.get(key.text)?.list;
    if (!list) {
      list = { kind: 'list', start: key.start, items: [] };
      parent.map.entries.push({ key, value: list });
    }
    const table = { ...this.table(key.start, parent.depth + 2), list };
    list.items.push(table.map);
    (parent.children ??= new Map()).set(key.text, table);
    return table;
  }

  private variableLine(): boolean {
    const start = this.tokens.position;
    if (!this.tokens.match(VARIABLE_LINE)) return false;
    this.variableLines.push(start);
    this.standIns.push({ start, end: start + 1, text: '#' });
    return true;
  }

  private pair(table: Table): void {
    const [parent, key] = this.path(table);
    this.expect('=');
    const value = this.value(parent.depth);
    if (this.keepsTree) parent.map.entries.push({ key, value });
  }

  /** Follows a dotted key to its last part. */
  private path(from: Table): [parent: Table, key: YamlScalar] {
    let parent = from;
    for (;;) {
      const key = this.tokens.key();
      if (!key) throw NOT_TOML;
      if (isBareVariable(key)) this.standIn(key, key.text.replaceAll('$', '_'));
      if (!this.tokens.take('.')) return [parent, key];
      parent = this.child(parent, key);
    }
  }

  private child(parent: Table, key: YamlScalar): Table {
    const known = parent.children?.get(key.text);
    if (known) return known;
    const table = this.table(key.start, parent.depth + 1);
    if (!this.keepsTree) return table;
    parent.map.entries.push({ key, value: table.map });
    (parent.children ??= new Map()).set(key.text, table);
    return table;
  }

  private value(depth: number): YamlNode {
    if (this.tokens.take('[')) return this.list(depth + 1);
    if (this.tokens.take('{')) return this.inlineTable(depth + 1);
    const scalar = this.tokens.value();
    if (!scalar) throw NOT_TOML;
    if (isBareVariable(scalar)) this.standIn(scalar, '0'.padEnd(scalar.text.length));
    return scalar;
  }

  private list(depth: number): YamlList {
    const list: YamlList = { kind: 'list', start: this.tokens.position - 1, items: [] };
    if (depth > this.maxDepth) throw tooDeep(list.start, this.maxDepth);
    this.eachUntil(']', () => list.items.push(this.value(depth)));
    return list;
  }

  private inlineTable(depth: number): YamlMap {
    const table = this.table(this.tokens.position - 1, depth);
    this.eachUntil('}', () => this.pair(table));
    return table.map;
  }

  private eachUntil(closing: string, read: () => void): void {
    while (!this.tokens.take(closing)) {
      read();
      if (this.tokens.peek() !== closing) this.expect(',');
    }
  }

  private table(start: number, depth: number): Table {
    if (depth > this.maxDepth) throw tooDeep(start, this.maxDepth);
    return { map: { kind: 'map', start, entries: [] }, depth };
  }

  private standIn({ start, end }: YamlScalar, text: string): void {
    this.standIns.push({ start, end, text });
  }

  private expect(punctuation: string): void {
    if (!this.tokens.take(punctuation)) throw NOT_TOML;
  }
}

function isBareVariable({ style, text }: YamlScalar): boolean {
  return style === 'plain' && hasVariable(text);
}
