import type { ConfigLimits } from '../limits.js';
import { Gauge } from './gauge.js';

const NAME = /[^ \t\r\n,[\]{}]*/y;
const END_OF_LINE = /\n|$/g;
const END_OF_PLAIN = /:(?=[ \t\r\n]|$)|[ \t]#|\r?\n|$/g;
const END_OF_FLOW_PLAIN = /[,[\]{}]|:(?=[ \t\r\n,[\]{}]|$)|[ \t\n]#|$/g;
const INDENT = / */y;
const BLANK_OR_COMMENT = /[ \t\r]*(?:#|\n|$)/y;
const KEY_COLON = /[ \t]*:(?:[ \t\r\n]|$)/y;
const MARKER_OR_DIRECTIVE = /(?:---|\.\.\.)(?=[ \t\r\n]|$)|%[^\n]*/y;

/**
 * Refuses a file that is past a limit at a fraction of the parser's cost, which matters when the
 * excess is at the end of a large one. It builds nothing and never counts too much, so what it lets
 * through is still measured exactly afterwards.
 */
export function skimForLimits(source: string, limits: ConfigLimits): void {
  new Skimmer(source, new Gauge(source, limits)).skim();
}

class Skimmer {
  private readonly source: string;
  private readonly gauge: Gauge;
  private position = 0;
  private lineStart = 0;
  private isNewLine = true;
  /** Where the node in hand begins on this line, its anchor and tag included. */
  private nodeStart: number | undefined;
  /** After a quote or a bracket, a colon needs no space behind it, as in JSON. */
  private isAfterDelimiter = false;

  constructor(source: string, gauge: Gauge) {
    this.source = source;
    this.gauge = gauge;
  }

  skim(): void {
    while (this.position < this.source.length) {
      const next = this.source.charAt(this.position);
      const { innermost } = this.gauge;
      if (next === '\n') this.newLine();
      else if (isBlank(next)) this.position++;
      else if (next === '#') this.position = this.find(END_OF_LINE, this.position);
      else if (innermost && innermost.indent === undefined) this.flowToken(next);
      else this.blockToken(next);
    }
  }

  private newLine(): void {
    this.lineStart = ++this.position;
    this.isNewLine = true;
    this.nodeStart = undefined;
  }

  private blockToken(next: string): void {
    const column = this.position - this.lineStart;
    const isIndicator = '-?:'.includes(next) && isBlank(this.source.charAt(this.position + 1));
    if (column === 0 && this.passesMarker()) return;
    if (this.isNewLine) this.dedent(column, isIndicator && next === '-');
    this.isNewLine = false;
    this.nodeStart ??= this.position;
    if (isIndicator) this.blockIndicator(next === '-' ? 'list' : 'map', this.nodeStart);
    else if (next === '|' || next === '>') this.blockScalar();
    else if (!this.commonToken(next)) this.plainScalar();
  }

  private passesMarker(): boolean {
    const end = this.endOf(MARKER_OR_DIRECTIVE, this.position);
    if (end === undefined) return false;
    // A second document is a mistake of its own, which the parser words.
    if (this.gauge.innermost) this.giveUp();
    else this.position = end;
    return true;
  }

  private giveUp(): void {
    this.position = this.source.length;
  }

  private dedent(column: number, isItem: boolean): void {
    for (let open = this.gauge.innermost; open; open = this.gauge.innermost) {
      const { indent = 0, kind } = open;
      if (indent < column || (indent === column && (kind === 'map' || isItem))) return;
      this.gauge.leave();
    }
  }

  private blockIndicator(kind: 'list' | 'map', nodeStart: number): void {
    const indent = nodeStart - this.lineStart;
    const open = this.gauge.innermost;
    if (open?.kind === kind && open.indent === indent) this.gauge.dropAnchor();
    else if (this.source[nodeStart] === ':') return this.giveUp();
    else this.gauge.enter({ kind, indent }, this.position);
    this.position++;
    this.nodeStart = undefined;
  }

  private plainScalar(): void {
    const start = this.position;
    this.position = this.find(END_OF_PLAIN, start + 1);
    if (this.isKey(start)) return;
    this.gauge.scalar(start, this.trimmed(this.position));
    this.skipIndentedLines();
  }

  private blockScalar(): void {
    const start = this.position;
    this.gauge.scalar(start, this.skipIndentedLines() ?? start);
  }

  /** Passes the lines that continue a scalar, and gives the end of the last one with content. */
  private skipIndentedLines(): number | undefined {
    const parentIndent = this.gauge.innermost?.indent ?? -1;
    let contentEnd: number | undefined;
    this.position = this.find(END_OF_LINE, this.position);
    while (this.position < this.source.length) {
      const lineStart = this.position + 1;
      const textStart = this.endOf(INDENT, lineStart) ?? lineStart;
      const hasContent = this.endOf(BLANK_OR_COMMENT, textStart) === undefined;
      if (hasContent && textStart - lineStart <= parentIndent) break;
      this.position = this.find(END_OF_LINE, textStart);
      if (hasContent) contentEnd = this.position;
    }
    return contentEnd;
  }

  /** An anchor on a key's line is the key's. One on an earlier line waits for the mapping. */
  private isKey(start: number): boolean {
    if (this.endOf(KEY_COLON, this.position) === undefined) return false;
    if (this.nodeStart !== start) this.gauge.dropAnchor();
    return true;
  }

  private flowToken(next: string): void {
    const { gauge, position: start, isAfterDelimiter } = this;
    const following = this.source.charAt(start + 1);
    const standsAlone = isBlank(following) || ',[]{}'.includes(following);
    this.isNewLine = false;
    this.isAfterDelimiter = false;
    if (next === ',' || next === ']' || next === '}') {
      gauge.dropAnchor();
      if (gauge.innermost?.kind === 'pair') gauge.leave();
      if (next !== ',') gauge.leave();
      this.isAfterDelimiter = next !== ',';
      this.position++;
    } else if ((next === ':' && isAfterDelimiter) || (':?'.includes(next) && standsAlone)) {
      gauge.dropAnchor();
      if (gauge.innermost?.kind === 'brackets') gauge.enter({ kind: 'pair' }, start);
      this.position++;
    } else if (!this.commonToken(next)) {
      this.position = this.find(END_OF_FLOW_PLAIN, start + 1);
      gauge.scalar(start, this.trimmed(this.position));
    }
  }

  /** Passes a token that reads the same inside brackets and outside them, if one is next. */
  private commonToken(next: string): boolean {
    const { gauge, position: start } = this;
    if (next === '[' || next === '{') {
      gauge.enter({ kind: next === '[' ? 'brackets' : 'braces' }, this.position++);
      this.isAfterDelimiter = false;
    } else if (next === '"' || next === "'") {
      this.position = this.closingQuote(next) + 1;
      this.isAfterDelimiter = true;
      if (!this.isKey(start)) gauge.scalar(start, this.position);
    } else if (this.source.startsWith('!<', start)) {
      this.position = this.source.indexOf('>', start) + 1 || this.source.length;
    } else if (next === '&' || next === '*' || next === '!') {
      this.position = this.endOf(NAME, start + 1) ?? start + 1;
      const name = this.source.slice(start + 1, this.position);
      if (next === '&') gauge.anchor(name);
      if (next === '*') gauge.alias(name, start);
    } else {
      return false;
    }
    return true;
  }

  private closingQuote(quote: string): number {
    const { source } = this;
    let at = this.position + 1;
    while (at < source.length) {
      const isEscape = quote === '"' ? source[at] === '\\' : source.startsWith("''", at);
      if (!isEscape && source[at] === quote) break;
      at += isEscape ? 2 : 1;
    }
    return at;
  }

  private trimmed(end: number): number {
    let at = end;
    while (isBlank(this.source.charAt(at - 1))) at--;
    return at;
  }

  private find(pattern: RegExp, from: number): number {
    pattern.lastIndex = from;
    return pattern.exec(this.source)?.index ?? this.source.length;
  }

  private endOf(pattern: RegExp, from: number): number | undefined {
    pattern.lastIndex = from;
    return pattern.test(this.source) ? pattern.lastIndex : undefined;
  }
}

/** The end of the file counts too. */
function isBlank(character: string): boolean {
  return ' \t\r\n'.includes(character);
}
