// What a seed fixes: each round's faults, and the jobs of each lane in their order.
import { randomOf } from './random.js';

export const NODES = ['api-1', 'api-2', 'gateway-1', 'gateway-2', 'worker-1', 'worker-2'];

const GAP_MS = [1000, 8000];

const LINKS = [
  ...NODES.map((node) => ({ node, service: 'postgres' })),
  ...NODES.filter((node) => !node.startsWith('api')).map((node) => ({ node, service: 'temporal' })),
];
const PROCESSES = NODES.map((node) => ({ node }));

/** A gateway's lease is 10 s, and Postgres ends a transaction that is idle for 30 s. */
const FAULTS = [
  { kind: 'kill', targets: PROCESSES, lastsMs: [0, 5000] },
  { kind: 'terminate', targets: PROCESSES, lastsMs: [0, 3000] },
  { kind: 'short freeze', targets: PROCESSES, lastsMs: [1000, 8000] },
  { kind: 'long freeze', targets: PROCESSES, lastsMs: [11_000, 35_000] },
  { kind: 'reset', targets: LINKS, lastsMs: [0, 8000] },
  { kind: 'stall', targets: LINKS, lastsMs: [2000, 15_000] },
  { kind: 'black hole', targets: LINKS, lastsMs: [1000, 12_000] },
  {
    kind: 'crash',
    targets: [{ service: 'postgres' }, { service: 'temporal' }],
    lastsMs: [0, 4000],
  },
];

const CUES = [undefined, 'lock', 'ledger', 'commit'];

/** `atMs` counts from the start of the round. Every eight in a row are of different kinds. */
export function planFaults(seed, round, count) {
  const random = randomOf(seed, round, 'faults');
  const decks = FAULTS.map((fault) => ({ ...fault, targets: random.deal(fault.targets) }));
  const kinds = random.deal(decks);
  let atMs = 0;
  return Array.from({ length: count }, () => {
    const { kind, targets, lastsMs } = kinds.next().value;
    const target = targets.next().value;
    const cue = target.node && target.service !== 'temporal' ? random.pick(CUES) : undefined;
    atMs += random.between(...GAP_MS);
    return { kind, ...target, cue, atMs, lastsMs: random.between(...lastsMs) };
  });
}

const ROLLOUT_JOBS = ['rollout', 'gated rollout', 'paused rollout', 'bad rollout', 'deploy'];
const MOVE_JOBS = ['move', 'failing move', 'deploy'];

/** Lanes run side by side. However short a round is, each lane does its `opening`. */
export const LANES = [
  { fleets: ['edge'], opening: ['gated rollout', 'deploy'], deck: ROLLOUT_JOBS },
  { fleets: ['core'], opening: ['bad rollout', 'paused rollout'], deck: ROLLOUT_JOBS },
  { fleets: ['east', 'west'], opening: ['move', 'failing move'], deck: MOVE_JOBS },
];

/** Without end. Each job has draws of its own for its details. */
export function* planJobs(seed, round, { fleets, opening, deck }) {
  const random = randomOf(seed, round, fleets);
  const first = random.shuffled(opening);
  const later = random.deal(deck);
  for (let index = 0; ; index++) {
    const [fleet, otherFleet] = random.shuffled(fleets);
    yield {
      kind: first[index] ?? later.next().value,
      isOptional: index >= first.length,
      fleet,
      otherFleet,
      random: randomOf(seed, round, fleets, index),
    };
  }
}
