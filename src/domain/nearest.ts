import { distance } from 'fastest-levenshtein';

/** Nobody mistypes a word this long, and comparing two of them is quadratic. */
const LONGEST_WORD = 200;

/** Enough for thousands of names. A generated file has many more, and many mistakes too. */
const MOST_CHARACTERS_COMPARED = 50_000;

/** The candidate that `word` is most likely a typo of, or undefined when none is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > LONGEST_WORD) return undefined;
  const typed = word.toLowerCase();
  // Two swapped letters count as two edits, which is too many only for the shortest words.
  const tolerance = typed.length < 4 ? 1 : Math.max(2, Math.floor(typed.length / 3));
  let best: string | undefined;
  let fewestEdits = tolerance + 1;
  let compared = 0;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= fewestEdits) continue;
    compared += candidate.length;
    if (compared > MOST_CHARACTERS_COMPARED) break;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits < fewestEdits) {
      best = candidate;
      fewestEdits = edits;
    }
  }
  return best;
}
