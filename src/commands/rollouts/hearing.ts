import { ineligibility } from '../../domain/offer/eligibility.js';
import { takenAtItsWord, type Judgement } from '../../domain/rollout/evidence.js';
import { awaitingReturn, judgeTarget } from '../../domain/rollout/judge-target.js';
import { readObservedTargets, type ObservedTarget } from '../../store/evidence.js';
import type { StepContext } from './step.js';

export interface Judged extends Judgement {
  target: ObservedTarget;
}

/** Judges the agents of a config rollout that moves forward. */
export async function hearTargets({ tx, rollout, fleet }: StepContext): Promise<Judged[]> {
  const { policy } = rollout;
  const obstacleOf = (target: ObservedTarget): string | undefined =>
    ineligibility(target, fleet.bridge)?.reason;
  const onEvidence = (target: ObservedTarget): Judgement => {
    const judgement = judgeTarget(target, target, policy);
    if (!target.isAwaitedElsewhere) return judgement;
    return awaitingReturn(judgement, target, takenAtItsWord(target), policy);
  };
  const targets = await readObservedTargets(tx.db, rollout, 'forward');
  return targets.map((target) => ({ target, ...judgeMember(target, obstacleOf, onEvidence) }));
}

/** What holds for both sorts of rollout, before any evidence is looked at. */
export function judgeMember(
  target: ObservedTarget,
  obstacleOf: (target: ObservedTarget) => string | undefined,
  onEvidence: (target: ObservedTarget) => Judgement,
): Judgement {
  const obstacle = target.isMember ? obstacleOf(target) : undefined;
  const isOurs = target.isMember && obstacle === undefined;
  if (isOurs && target.isShielded) return { state: target.state };
  if (!isOurs && target.state === 'succeeded') return { state: 'succeeded' };
  if (isOurs) return onEvidence(target);
  if (target.attempt === null) {
    return { state: 'skipped', error: obstacle ?? 'It left the fleet before its turn.' };
  }
  return { state: obstacle ? 'unverified' : 'departed' };
}
