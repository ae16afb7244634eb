import { createHash } from 'node:crypto';

/** The same seed gives the same draws. */
export function seededRandom(seed) {
  let draws = 0;
  const fraction = () => {
    draws += 1;
    return createHash('sha256').update(`${seed}/${draws}`).digest().readUInt32BE() / 2 ** 32;
  };
  const below = (limit) => Math.floor(fraction() * limit);
  return {
    chance: (probability) => fraction() < probability,
    /** Undefined if there are none. */
    pick: (items) => items[below(items.length)],
    /** From one to `most` of them, in any order. */
    some(items, most) {
      const shuffled = items.map((item) => ({ item, rank: fraction() }));
      shuffled.sort((left, right) => left.rank - right.rank);
      return shuffled.slice(0, 1 + below(most)).map(({ item }) => item);
    },
  };
}
