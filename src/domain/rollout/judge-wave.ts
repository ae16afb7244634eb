import { noTargets, targetStateSchema, type TargetCounts, type Wave } from './model.js';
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

export function totalsOf(tallies: Tallies): TargetCounts {
  const totals = noTargets();
  for (const { counts } of tallies.values()) {
    for (const state of targetStateSchema.options) totals[state] += counts[state];
  }
  return totals;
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
    // As part of the whole, those that count neither way would count like successes.
    const size = sizeOf(counts) - counts.unverified - counts.departed;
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

/** Agents on which there is no verdict yet. Nothing spreads while any wave has some. */
export function undecided({ pending, applying, soaking }: TargetCounts): number {
  return pending + applying + soaking;
}

/** How many more of a wave's agents may start now. */
export function freeSlots(counts: TargetCounts, { maxConcurrent }: Policy): number {
  const limit = countOf(maxConcurrent, sizeOf(counts), Math.ceil);
  return Math.max(0, Math.min(counts.pending, limit - counts.applying - counts.soaking));
}

/** Judges a running wave that is within its failure threshold. */
export function judgeWave(wave: Wave, tallies: Tallies): Verdict {
  const counts = countsOf(tallies, wave.number);
  const isEmpty = sizeOf(counts) === 0;
  const summary = isEmpty ? 'no member was online' : describeCounts(counts);
  const reason = `Wave ${wave.number}: ${summary}.`;
  if (undecided(totalsOf(tallies)) > 0) return { kind: 'wait', reason };

  const successes = isEmpty ? totalsOf(tallies).succeeded : counts.succeeded;
  if (successes > 0 || wave.waived) return { kind: 'pass', reason };
  return {
    kind: 'unproven',
    reason: `${reason} No success shows that the change works. Resume to go on anyway, or roll back.`,
  };
}

export function describeCounts(counts: TargetCounts): string {
  const parts = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${count} ${state.replace('_', ' ')}`);
  return parts.join(', ') || 'no agents';
}
