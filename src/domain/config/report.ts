import { nearest } from '../nearest.js';
import { MAX_FINDINGS, quote, type Finding } from './finding.js';
import { locatorFor, type Locator } from './source.js';

export interface Place {
  path: string;
  offset: number;
}

/** Collects findings. Messages are functions, so none is worded once there are enough. */
export class Report {
  readonly errors: Finding[] = [];
  readonly notes: Finding[] = [];
  readonly locate: Locator;

  constructor(body: string) {
    this.locate = locatorFor(body);
  }

  error(code: string, place: Place, message: () => string): void {
    this.add(this.errors, code, place, message);
  }

  note(code: string, place: Place, message: () => string): void {
    this.add(this.notes, code, place, message);
  }

  private add(findings: Finding[], code: string, place: Place, message: () => string): void {
    if (findings.length >= MAX_FINDINGS) return;
    const path = place.path === '' ? {} : { path: place.path };
    findings.push({ code, message: message(), ...path, ...this.locate(place.offset) });
  }
}

/** A remedy: the likely intended word where there is one, and otherwise the fallback. */
export function suggest(word: string, candidates: Iterable<string>, fallback: string): string {
  const intended = nearest(word, candidates);
  return intended === undefined ? fallback : `Did you mean ${quote(intended)}?`;
}
