import type { ConfigLimits } from '../limits.js';
import { tooDeep, tooManyAliases } from './tree.js';

/** What an alias adds to a file. */
export interface Weight {
  bytes: number;
  height: number;
}

export interface Collection {
  /** A `pair` is the mapping that `[key: value]` implies. */
  kind: 'map' | 'list' | 'braces' | 'brackets' | 'pair';
  /** The column of its keys or dashes; for the last three kinds, none. */
  indent?: number;
}

interface OpenCollection extends Collection {
  start: number;
  anchor: Weight | undefined;
  expandedBefore: number;
  deepest: number;
}

/** Keeps count of nesting and alias expansion, and throws a YamlProblem past either limit. */
export class Gauge {
  private readonly source: string;
  private readonly limits: ConfigLimits;
  private readonly open: OpenCollection[] = [];
  private readonly anchors = new Map<string, Weight>();
  private expandedBytes: number;
  private contentEnd = 0;
  /** An anchor whose node has not begun. If it never does, it weighs nothing. */
  private waiting: Weight | undefined;

  constructor(source: string, limits: ConfigLimits) {
    this.source = source;
    this.limits = limits;
    this.expandedBytes = Buffer.byteLength(source);
  }

  get innermost(): Collection | undefined {
    return this.open.at(-1);
  }

  anchor(name: string): void {
    this.waiting = { bytes: 0, height: 0 };
    this.anchors.set(name, this.waiting);
  }

  dropAnchor(): void {
    this.waiting = undefined;
  }

  scalar(start: number, end: number): void {
    if (this.waiting) this.waiting.bytes = this.bytesBetween(start, end);
    this.waiting = undefined;
    this.contentEnd = end;
  }

  alias(name: string, start: number): void {
    const { bytes = 0, height = 0 } = this.anchors.get(name) ?? {};
    this.waiting = undefined;
    this.contentEnd = start + 1 + name.length;
    this.reach(this.open.length + height, start);
    this.expandedBytes += bytes;
    const { maxExpandedBytes } = this.limits;
    if (this.expandedBytes > maxExpandedBytes) throw tooManyAliases(start, maxExpandedBytes);
  }

  enter({ kind, indent }: Collection, start: number): void {
    const { waiting: anchor, expandedBytes: expandedBefore } = this;
    this.open.push({ kind, indent, start, anchor, expandedBefore, deepest: 0 });
    this.waiting = undefined;
    this.reach(this.open.length, start);
  }

  leave(): void {
    this.waiting = undefined;
    const closed = this.open.pop();
    if (!closed) return;
    const { anchor, start, expandedBefore, deepest } = closed;
    this.reach(deepest, start);
    if (!anchor) return;
    anchor.bytes = this.bytesBetween(start, this.contentEnd) + this.expandedBytes - expandedBefore;
    anchor.height = deepest - this.open.length;
  }

  private reach(depth: number, offset: number): void {
    if (depth > this.limits.maxDepth) throw tooDeep(offset, this.limits.maxDepth);
    const innermost = this.open.at(-1);
    if (innermost) innermost.deepest = Math.max(innermost.deepest, depth);
  }

  private bytesBetween(start: number, end: number): number {
    return Buffer.byteLength(this.source.slice(start, end));
  }
}
