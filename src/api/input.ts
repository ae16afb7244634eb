import { DomainError } from '../domain/errors.js';
import { isStorable } from '../domain/text.js';

const MAX_DEPTH = 100;

/** Refuses what no schema looks for: text that Postgres cannot store, and nesting without end. */
export function assertStorable(input: unknown, path: string[] = []): void {
  if (path.length > MAX_DEPTH) {
    throw malformed(`The request nests deeper than the limit of ${MAX_DEPTH}.`, 'Flatten it.');
  }
  if (typeof input === 'string' && !isStorable(input)) {
    throw malformed(
      `${path.join('.')} holds a NUL character or half of a surrogate pair.`,
      'Remove that character.',
    );
  }
  if (typeof input !== 'object' || input === null) return;
  for (const [key, value] of Object.entries(input)) {
    assertStorable(key, [...path, '(a key)']);
    // The check of a config's text does better, and names the line.
    const isConfigText = path.length === 0 && key === 'body' && typeof value === 'string';
    if (!isConfigText) assertStorable(value, [...path, key]);
  }
}

function malformed(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'malformed', code: 'invalid_request', message, remedy });
}
