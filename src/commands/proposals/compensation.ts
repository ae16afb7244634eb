import { can } from '../../domain/agent/capabilities.js';
import { listed } from '../../domain/build/gate.js';
import { toMillis } from '../../domain/duration.js';
import { destinationOf, sourceOf } from '../../domain/proposal/change.js';
import type {
  MembershipProposal,
  ProposalTarget,
  TargetOutcome,
} from '../../domain/proposal/model.js';
import { pinTo, placeToRestore, versionToRestore } from '../../domain/proposal/restoration.js';
import { NO_WAY_BACK } from '../../domain/proposal/judge.js';
import { counted } from '../../domain/text.js';
import { updateAgents } from '../../store/agents.js';
import { readTargets, updateTargets } from '../../store/proposal-targets.js';
import { readPromotions } from '../../store/rollouts.js';
import { nextNumber } from '../../store/sql.js';
import { rejoinRollouts, returnToFallbacks } from '../../store/targets.js';
import { reroute } from '../routing.js';
import type { Tx } from '../transaction.js';
import { releaseTargets } from './claims.js';
import { auditHandover, pairUp, wakeRollouts, writePlaces } from './handover.js';
import { hearTargets, type Heard } from './hearing.js';
import { lockSides, readScene } from './scene.js';
import type { StepContext } from './step.js';
import { endCompensated, retreat } from './transitions.js';

/** Gives a batch back its owner, exclusions, pin and config. The failed target gets them too. */
export async function restoreBatch(context: StepContext<MembershipProposal>): Promise<void> {
  const { tx, proposal } = context;
  const { id, change, batch } = proposal;
  await lockSides(tx, change);
  const started = (await readTargets(tx.db, id, batch)).filter(({ earlier }) => earlier);
  const ids = started.map(({ agentId }) => agentId);
  const { agents, scene } = await readScene(tx, change, ids);
  const promotions = await readPromotions(tx.db, change.fleet);
  const attempt = await nextNumber(tx.db, 'attempts');

  const moves = pairUp(started, agents).flatMap(([target, agent]) => {
    const { earlier, reconfigured } = target;
    if (!earlier) return [];
    const awaited = reconfigured && can(agent, 'ReportsRemoteConfig');
    const isSent = earlier.wasOffered || reconfigured;
    const version = isSent ? versionToRestore(agent, earlier, scene) : undefined;
    const claim = {
      proposal: id,
      version,
      untapped: earlier.untapped,
      attempt,
      watched: awaited,
    };
    const place = placeToRestore(agent, earlier, scene, promotions);
    const onItsWay = { ...target, awaited, attempt, since: tx.now };
    return {
      agent: { id: agent.id, ...place, variants: [], claim },
      target: withOutcome(onItsWay, awaited ? 'restoring' : 'restored', tx.now),
    };
  });

  const targets = moves.map(({ target }) => target);
  await writePlaces(tx, moves);
  await updateTargets(tx.db, targets);
  await reroute(tx, { ids });
  await returnToRollouts(tx, id, ids);
  const by = 'compensation';
  auditHandover(tx, targets, { from: destinationOf(change), to: sourceOf(change), by });

  if (!targets.some(({ awaited }) => awaited)) return retreat(proposal);
  proposal.phase = 'verify_batch';
  // No gateway will signal about one that is gone.
  const isOneGone = agents.some(({ online }) => !online);
  context.recheckIn(isOneGone ? 0 : toMillis(change.timeout));
}

/** The cause of it all stays `failed`, whatever becomes of it. */
function withOutcome(target: ProposalTarget, outcome: TargetOutcome, now: Date): ProposalTarget {
  return {
    ...target,
    outcome: target.outcome === 'failed' ? 'failed' : outcome,
    settledAt: target.awaited ? null : now,
  };
}

/** One that was rolled back meanwhile must not get its version onto them again. */
async function returnToRollouts(tx: Tx, proposalId: string, ids: string[]): Promise<void> {
  const rollouts = await rejoinRollouts(tx.db, ids, proposalId);
  for (const { id, rollbackAttempt } of rollouts) {
    if (rollbackAttempt !== null) await returnToFallbacks(tx.db, id, rollbackAttempt, ids);
  }
  wakeRollouts(
    tx,
    rollouts.map(({ id }) => id),
  );
}

/** Records who could not be confirmed, and goes on. */
export async function verifyBatch(context: StepContext<MembershipProposal>): Promise<void> {
  const { tx, proposal } = context;
  const heard = await hearTargets(context, 'back');
  const settled = heard.flatMap((each) => settle(each, tx.now) ?? []);
  await pinUnconfirmed(tx, settled);
  await updateTargets(tx.db, settled);
  if (settled.length === heard.length) retreat(proposal);
}

function settle({ target, verdict }: Heard, now: Date): ProposalTarget | undefined {
  if (verdict.kind === 'open') return undefined;
  const heard = { ...target, awaited: false };
  if (verdict.kind === 'confirmed') return withOutcome(heard, 'restored', now);
  return withOutcome({ ...heard, rollbackError: verdict.error }, 'rollback_failed', now);
}

/**
 * Once the claim ends, nothing else would offer these their earlier config. One that was held would
 * get its last good version, which by now is the destination's.
 */
async function pinUnconfirmed(tx: Tx, targets: ProposalTarget[]): Promise<void> {
  const pins = targets.flatMap(({ agentId, earlier, rollbackError }) => {
    if (rollbackError === null || rollbackError === NO_WAY_BACK || !earlier) return [];
    return earlier.wasOffered && !earlier.wasHeld ? [] : { id: agentId, ...pinTo(earlier.version) };
  });
  tx.touch('agents', await updateAgents(tx.db, pins, ['pin', 'pinVersion', 'pinUntil']));
}

export async function conclude({ tx, proposal }: StepContext<MembershipProposal>): Promise<void> {
  await lockSides(tx, proposal.change);
  await releaseTargets(tx, proposal);
  const targets = await readTargets(tx.db, proposal.id);
  // A failed target keeps that outcome, and is put back all the same.
  const back = targets.filter(({ earlier, rollbackError }) => earlier && rollbackError === null);
  const stuck = targets.filter(({ rollbackError }) => rollbackError !== null);

  const tally = `${proposal.reason} ${counted(back.length, 'agent')} put back.`;
  if (stuck.length === 0) return endCompensated(tx, proposal, tally, null);
  const shortfall = `${counted(stuck.length, 'agent')} could not be confirmed.`;
  endCompensated(tx, proposal, `${tally} ${shortfall}`, adviceOn(stuck));
}

function adviceOn(stuck: ProposalTarget[]): string {
  const errors = stuck.map(({ rollbackError }) => rollbackError);
  const sentences = [
    `Check manually what runs on ${listed(stuck.map(({ agentId }) => agentId))}.`,
    'Each has its earlier fleet back.',
    errors.some((error) => error !== NO_WAY_BACK) &&
      'One that is offline gets its earlier config once you bring it back. ' +
        "For one that refused it, mend the cause in the target's error, and retry its config.",
    errors.includes(NO_WAY_BACK) &&
      'One that can be sent no earlier config keeps the new one, until you change it on its host.',
  ];
  return sentences.filter(Boolean).join(' ');
}
