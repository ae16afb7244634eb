import { parse } from 'smol-toml';
import type { YamlScalar } from '../yaml/tree.js';

const BARE_KEY = /[\w$-]+/y;
/** A date may be followed by a space and a time. */
const BARE_VALUE = /[^\s,[\]{}#"'=]+(?: \d\d:[^\s,\]}#]*)?/y;
const REST_OF_LINE = /[^\n]*/y;

/** A cursor over TOML text. It finds where each token ends, and judges none. */
export class TomlTokens {
  private readonly source: string;
  position: number;

  constructor(source: string) {
    this.source = source;
    this.position = source.startsWith('\uFEFF') ? 1 : 0;
  }

  /** Skips blanks and comments, and gives the next character; '' at the end. */
  peek(): string {
    for (;;) {
      const next = this.source.charAt(this.position);
      if (next === '#') this.match(REST_OF_LINE);
      else if (next === ' ' || next === '\n' || next === '\t' || next === '\r') this.position++;
      else return next;
    }
  }

  take(punctuation: string): boolean {
    const isNext = this.peek() === punctuation;
    if (isNext) this.position++;
    return isNext;
  }

  key(): YamlScalar | undefined {
    return this.scalar(BARE_KEY);
  }

  value(): YamlScalar | undefined {
    return this.scalar(BARE_VALUE);
  }

  match(pattern: RegExp): boolean {
    pattern.lastIndex = this.position;
    if (!pattern.test(this.source)) return false;
    this.position = pattern.lastIndex;
    return true;
  }

  private scalar(bare: RegExp): YamlScalar | undefined {
    const first = this.peek();
    const start = this.position;
    if (first === '"' || first === "'") return this.quoted(first);
    if (!this.match(bare)) return undefined;
    const end = this.position;
    return { kind: 'scalar', text: this.source.slice(start, end), style: 'plain', start, end };
  }

  private quoted(quote: string): YamlScalar | undefined {
    const { source, position: start } = this;
    const fence = source.startsWith(quote.repeat(3), start) ? quote.repeat(3) : quote;
    const isMultiLine = fence !== quote;
    let close = start + fence.length;
    while (!source.startsWith(fence, close)) {
      if (close >= source.length || (source[close] === '\n' && !isMultiLine)) return undefined;
      close += quote === '"' && source[close] === '\\' ? 2 : 1;
    }
    // Quotes just before the closing three belong to the text.
    while (isMultiLine && source[close + fence.length] === quote) close++;
    const end = close + fence.length;
    this.position = end;
    const written = source.slice(start + fence.length, close);
    const needsDecoding = isMultiLine || (quote === '"' && written.includes('\\'));
    const text = needsDecoding ? decode(source.slice(start, end)) : written;
    if (text === undefined) return undefined;
    return { kind: 'scalar', text, style: quote === '"' ? 'double' : 'single', start, end };
  }
}

function decode(token: string): string | undefined {
  try {
    return parse(`text = ${token}`).text as string;
  } catch {
    return undefined;
  }
}
