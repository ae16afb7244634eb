import { createHash } from 'node:crypto';

/** Draws that depend only on `names`, so that one part's draws never shift another's. */
export function randomOf(...names) {
  let drawn = 0;
  const random = {
    /** From `least` to `most`, both included. */
    between(least, most) {
      const digest = createHash('sha256').update(JSON.stringify([names, drawn++]));
      return least + (digest.digest().readUInt32BE() % (most - least + 1));
    },
    pick: (items) => items[random.between(0, items.length - 1)],
    shuffled(items) {
      const rest = [...items];
      return items.map(() => rest.splice(random.between(0, rest.length - 1), 1)[0]);
    },
    /** Deals the whole deck before any card comes again. */
    *deal(deck) {
      for (;;) yield* random.shuffled(deck);
    },
  };
  return random;
}
