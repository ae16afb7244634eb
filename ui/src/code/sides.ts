import { parsePatch } from 'diff';

export interface Side {
  text: string;
  /** For an excerpt, the number that each of its lines has in the file. */
  numbers?: string[];
}

export type Sides = [before: Side, after: Side];

const GAP = { text: '⋯', number: '' };

/** The two excerpts that a unified diff is made of. */
export function sidesOf(patch: string): Sides {
  const hunks = parsePatch(patch)[0]?.hunks ?? [];
  function side(sign: '-' | '+', start: 'oldStart' | 'newStart'): Side {
    const lines = hunks.flatMap((hunk, index) => {
      const own = hunk.lines.filter((line) => line.startsWith(' ') || line.startsWith(sign));
      const numbered = own.map((line, at) => ({ text: line.slice(1), number: hunk[start] + at }));
      return index > 0 ? [GAP, ...numbered] : numbered;
    });
    return {
      text: lines.map(({ text }) => text.replace(/\r$/, '')).join('\n'),
      numbers: lines.map(({ number }) => String(number)),
    };
  }
  return [side('-', 'oldStart'), side('+', 'newStart')];
}
