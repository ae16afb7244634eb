import { noTargets, type TargetCounts, type Wave } from './model.js';
import { countOf, type Policy } from './policy.js';

export interface WaveTally {
  counts: TargetCounts;
  /** Failures that a person has accepted by resuming. */
  accepted: number;
}

/** Keyed by wave number. */
export type Tallies = ReadonlyMap<number, WaveTally>;

export type Verdict =
  | { kind: 'pass'; reason: string }
  | { kind: 'wait'; reason: string }
  | { kind: 'unproven'; reason: string };

export function countsOf(tallies: Tallies, wave: number): TargetCounts {
  return tallies.get(wave)?.counts ?? noTargets();
}

export function sizeOf(counts: TargetCounts): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0) - counts.skipped;
}

/** The first wave with more failures than it may have. Earlier waves stay under watch. */
export function breachOf(
  tallies: Tallies,
  { maxFailed }: Policy,
): { wave: number; reason: string } | undefined {
  for (const [wave, { counts, accepted }] of tallies) {
    const size = sizeOf(counts);
    const allowed = countOf(maxFailed, size, Math.floor) + accepted;
    if (counts.failed > allowed) {
      return {
        wave,
        reason: `Wave ${wave}: ${counts.failed} of ${size} failed, ${allowed} allowed.`,
      };
    }
  }
  return undefined;
}

/** Agents of any wave on which there is no verdict yet. Nothing spreads while there are some. */
export function undecided(tallies: Tallies): number {
  let total = 0;
  for (const { counts } of tallies.values()) {
    total += counts.pending + counts.applying + counts.soaking;
  }
  return total;
}

export function hasSuccess(tallies: Tallies): boolean {
  return [...tallies.values()].some(({ counts }) => counts.succeeded > 0);
}

/** How many more of a wave's agents may start now. */
export function freeSlots(counts: TargetCounts, { maxConcurrent }: Policy): number {
  const limit = countOf(maxConcurrent, sizeOf(counts), Math.ceil);
  return Math.max(0, Math.min(counts.pending, limit - counts.applying - counts.soaking));
}

/** Judges a running wave that is within its failure threshold. */
export function judgeWave(wave: Wave, tallies: Tallies): Verdict {
  const counts = countsOf(tallies, wave.number);
  const reason = `Wave ${wave.number}: ${describeCounts(counts)}.`;
  if (undecided(tallies) > 0) return { kind: 'wait', reason };

  const allStayedOffline = sizeOf(counts) === 0;
  if (counts.succeeded > 0 || wave.waived || (allStayedOffline && hasSuccess(tallies))) {
    return { kind: 'pass', reason };
  }
  return {
    kind: 'unproven',
    reason: `${reason} No success shows that the config works. Resume to go on anyway, or roll back.`,
  };
}

export function describeCounts(counts: TargetCounts): string {
  const parts = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${count} ${state.replace('_', ' ')}`);
  return parts.join(', ') || 'no agents';
}
