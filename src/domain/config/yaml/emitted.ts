import { CST } from 'yaml';
import { emptyScalar } from './tree.js';
import type { YamlEntry, YamlList, YamlMap, YamlNode, YamlScalar } from './tree.js';

const KEY = /(?:\w[\w./-]{0,255}|"[\w./-]{1,256}"):(?=[ \n])/y;
const PLAIN = /^(?:[^\s?:,[\]{}#&*!|>'"%@`-]|-[^ ])/;
const NOT_PLAIN = /: | #|[: ]$/;
const SINGLE_QUOTED = /^'[^']*(?:''[^']*)*'$/;
const DOUBLE_QUOTED = /^"[^"\\]*(?:\\.[^"\\]*)*"$/;
const LONGEST_LINE = 16_384;

/** Thrown to give up. It is made once, because an Error's stack trace is the costly part. */
const UNFAMILIAR = new Error('This YAML needs the full parser.');

/**
 * A short cut for the YAML that programs write, such as a collector's effective config: block
 * style, one-line values, literal blocks, no comments and no anchors. The gateway reads one per
 * agent after a deploy, and this is many times cheaper than the library. It never refuses a file:
 * on anything else, mistakes included, it answers undefined and the library decides.
 */
export function readEmittedYaml(source: string, maxDepth: number): YamlMap | undefined {
  if (!source.endsWith('\n') || /[\t\r\uFEFF]/.test(source)) return undefined;
  try {
    return new EmittedReader(source, maxDepth).document();
  } catch (error) {
    if (error === UNFAMILIAR) return undefined;
    throw error;
  }
}

class EmittedReader {
  private readonly source: string;
  private readonly maxDepth: number;
  private position = 0;
  private lineEnd = -1;
  /** The column of `position` while it is at a key or a dash; -1 after the last line. */
  private indent = 0;

  constructor(source: string, maxDepth: number) {
    this.source = source;
    this.maxDepth = maxDepth;
  }

  document(): YamlMap {
    this.nextLine();
    if (this.indent !== 0) throw UNFAMILIAR;
    return this.map(1);
  }

  private map(depth: number): YamlMap {
    const { indent, position: start } = this;
    const entries: YamlEntry[] = [];
    const seen = new Set<string>();
    while (this.indent === indent) {
      const key = this.key();
      if (!key || seen.has(key.text) || depth >= this.maxDepth) throw UNFAMILIAR;
      seen.add(key.text);
      entries.push({ key, value: this.valueAfter(key, indent, depth) });
    }
    if (this.indent > indent) throw UNFAMILIAR;
    return { kind: 'map', start, entries };
  }

  private list(depth: number): YamlList {
    const { indent, position: start } = this;
    const items: YamlNode[] = [];
    while (this.indent === indent && this.atDash()) {
      if (depth >= this.maxDepth) throw UNFAMILIAR;
      this.position += 2;
      this.indent += 2;
      items.push(this.key() ? this.map(depth + 1) : this.inline(indent));
    }
    if (this.indent > indent) throw UNFAMILIAR;
    return { kind: 'list', start, items };
  }

  private key(): YamlScalar | undefined {
    const { source, position: start } = this;
    KEY.lastIndex = start;
    if (!KEY.test(source)) return undefined;
    const end = KEY.lastIndex - 1;
    return source[start] === '"'
      ? { kind: 'scalar', text: source.slice(start + 1, end - 1), style: 'double', start, end }
      : { kind: 'scalar', text: source.slice(start, end), style: 'plain', start, end };
  }

  private valueAfter(key: YamlScalar, indent: number, depth: number): YamlNode {
    if (key.end + 1 < this.lineEnd) {
      this.position = key.end + 2;
      return this.inline(indent);
    }
    this.nextLine();
    if (this.indent >= indent && this.atDash()) return this.list(depth + 1);
    return this.indent > indent ? this.map(depth + 1) : emptyScalar(key.end + 1);
  }

  /** Reads the value that fills the rest of the line. */
  private inline(parentIndent: number): YamlNode {
    const { position: start, lineEnd: end } = this;
    const written = this.source.slice(start, end);
    if (written === '|' || written === '|-') return this.literalBlock(written, parentIndent);
    if (written.length > LONGEST_LINE) throw UNFAMILIAR;
    this.nextLine();
    if (written === '[]') return { kind: 'list', start, items: [] };
    if (written === '{}') return { kind: 'map', start, entries: [] };
    if (PLAIN.test(written) && !NOT_PLAIN.test(written)) {
      return { kind: 'scalar', text: written, style: 'plain', start, end };
    }
    if (SINGLE_QUOTED.test(written)) {
      const text = written.slice(1, -1).replaceAll("''", "'");
      return { kind: 'scalar', text, style: 'single', start, end };
    }
    if (!DOUBLE_QUOTED.test(written)) throw UNFAMILIAR;
    const text = written.includes('\\') ? unescape(written) : written.slice(1, -1);
    return { kind: 'scalar', text, style: 'double', start, end };
  }

  private literalBlock(header: string, parentIndent: number): YamlScalar {
    const start = this.position;
    const firstLine = this.lineEnd + 1;
    this.nextLine();
    const { indent } = this;
    if (indent <= parentIndent) throw UNFAMILIAR;
    let end = firstLine;
    while (this.indent >= indent) {
      if (this.position === this.lineEnd) throw UNFAMILIAR;
      end = this.lineEnd + 1;
      this.nextLine();
    }
    const lines = this.source.slice(firstLine, end - 1).split('\n');
    const text = lines.map((line) => line.slice(indent)).join('\n') + (header === '|' ? '\n' : '');
    return { kind: 'scalar', text, style: 'block', start, end };
  }

  private atDash(): boolean {
    return this.source.startsWith('- ', this.position);
  }

  private nextLine(): void {
    const { source } = this;
    let lineStart = this.lineEnd + 1;
    while (source[lineStart] === '\n') lineStart++;
    let position = lineStart;
    while (source[position] === ' ') position++;
    this.position = position;
    this.lineEnd = source.indexOf('\n', position);
    this.indent = this.lineEnd === -1 ? -1 : position - lineStart;
  }
}

function unescape(source: string): string {
  const token = { type: 'double-quoted-scalar', offset: 0, indent: 0, source } as const;
  const giveUp = (): never => {
    throw UNFAMILIAR;
  };
  return CST.resolveAsScalar(token, true, giveUp).value;
}
