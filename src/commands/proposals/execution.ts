import { groupBy } from '../../domain/collections.js';
import { toMillis } from '../../domain/duration.js';
import { destinationOf, sourceOf } from '../../domain/proposal/change.js';
import type { MembershipProposal, Proposal, ProposalTarget } from '../../domain/proposal/model.js';
import { placementOf } from '../../domain/proposal/placement.js';
import { earlierOf } from '../../domain/proposal/restoration.js';
import { counted } from '../../domain/text.js';
import { Fleets } from '../../store/entities/fleets.js';
import {
  countOutcomes,
  lastSettledAt,
  readTargets,
  updateTargets,
} from '../../store/proposal-targets.js';
import { updateAll } from '../../store/batches.js';
import { nextNumber } from '../../store/sql.js';
import { leaveRollouts } from '../../store/targets.js';
import { fleetScope, joinByRule } from '../membership.js';
import type { Tx } from '../transaction.js';
import { releaseTargets } from './claims.js';
import { auditHandover, pairUp, wakeRollouts, writePlaces } from './handover.js';
import { hearTargets, type Heard } from './hearing.js';
import { lockSides, readScene } from './scene.js';
import type { StepContext } from './step.js';
import { advance, beginCompensation, end } from './transitions.js';
import { findWithdrawn } from './withdrawals.js';

/** A collector that crashes on a config often reports APPLIED first. */
const PROBATION_MS = 2000;

export async function startBatch(context: StepContext<MembershipProposal>): Promise<void> {
  const { tx, proposal } = context;
  await lockSides(tx, proposal.change);
  const withdrawn = await findWithdrawn(tx, proposal);
  if (withdrawn) {
    return beginCompensation(
      tx,
      proposal,
      `The destination has gone back from version ${withdrawn}.`,
    );
  }
  const awaited = await placeBatch(tx, proposal);
  if (awaited === 0) return advance(proposal);
  proposal.phase = 'confirm_batch';
  proposal.reason = waitingReason(proposal, awaited);
  context.recheckIn(toMillis(proposal.change.timeout));
}

/** Gives the present batch its new owner and config. Returns how many have to confirm that. */
export async function placeBatch(tx: Tx, proposal: MembershipProposal): Promise<number> {
  const { id, change, batch } = proposal;
  const claimed = (await readTargets(tx.db, id, batch)).filter(({ error }) => error === null);
  const ids = claimed.map(({ agentId }) => agentId);
  const versions = claimed.map(({ version }) => version);
  const { agents, scene } = await readScene(tx, change, ids, versions);
  const attempt = await nextNumber(tx.db, 'attempts');

  const moves = pairUp(claimed, agents).map(([target, agent]) => {
    const { place, variants, version, reconfigured } = placementOf(agent, target, change, scene);
    const awaited = reconfigured && target.version !== null;
    const claim = proposal.hasWorkflow
      ? { proposal: id, version, attempt, watched: awaited }
      : null;
    const started: ProposalTarget = {
      ...target,
      outcome: awaited ? 'applying' : 'completed',
      earlier: earlierOf(agent, scene),
      reconfigured,
      awaited,
      attempt,
      since: tx.now,
      settledAt: awaited ? null : tx.now,
    };
    return { agent: { id: agent.id, ...place, variants, claim }, target: started };
  });

  const targets = moves.map(({ target }) => target);
  await writePlaces(tx, moves);
  await updateTargets(tx.db, targets);
  wakeRollouts(tx, await leaveRollouts(tx.db, ids, id));
  for (const [explicit, group] of groupBy(targets, (target) => target.explicit)) {
    const by = explicit ? 'choice' : 'rule';
    auditHandover(tx, group, { from: sourceOf(change), to: destinationOf(change), by });
  }
  return targets.filter(({ awaited }) => awaited).length;
}

/** Earlier batches stay under watch: an agent that applied its config and then falls ill has failed. */
export async function confirmBatch(context: StepContext<MembershipProposal>): Promise<void> {
  const { tx, proposal } = context;
  const heard = await hearTargets(context, 'forward');
  await updateTargets(
    tx.db,
    heard.flatMap((each) => changeOf(each, tx.now) ?? []),
  );

  const failed = heard.filter(({ verdict }) => verdict.kind === 'failed').length;
  const open = heard.filter(({ verdict }) => verdict.kind === 'open').length;
  if (failed > 0) {
    const where = `at batch ${proposal.batch} of ${proposal.batches}`;
    beginCompensation(tx, proposal, `${counted(failed, 'agent')} failed on the config ${where}.`);
  } else if (open > 0) {
    proposal.reason = waitingReason(proposal, open);
  } else if (!(await isOnProbation(context))) {
    advance(proposal);
  }
}

/** The first batch tries the config for all others, and after the last nothing is watched any more. */
async function isOnProbation(context: StepContext<MembershipProposal>): Promise<boolean> {
  const { tx, proposal } = context;
  const { id, batch, batches } = proposal;
  if (batch !== 1 && batch !== batches) return false;
  const leftMs = (await lastSettledAt(tx.db, id)).getTime() + PROBATION_MS - tx.now.getTime();
  if (leftMs <= 0) return false;
  proposal.reason = `Batch ${batch} of ${batches} has applied the config, and is watched for a moment.`;
  context.recheckIn(leftMs);
  return true;
}

function changeOf({ target, verdict }: Heard, now: Date): ProposalTarget | undefined {
  const settled = { ...target, awaited: false, settledAt: now };
  if (verdict.kind === 'failed') return { ...settled, outcome: 'failed', error: verdict.error };
  if (verdict.kind === 'confirmed') {
    return target.awaited ? { ...settled, outcome: 'completed' } : undefined;
  }
  if (target.awaited) return undefined;
  return { ...target, outcome: 'applying', awaited: true, since: now, settledAt: null };
}

function waitingReason({ batch, batches }: Proposal, open: number): string {
  return `Batch ${batch} of ${batches} waits for ${counted(open, 'agent')} to apply the config.`;
}

export async function complete({ tx, proposal }: StepContext<MembershipProposal>): Promise<void> {
  await lockSides(tx, proposal.change, !!proposal.change.rules);
  await finish(tx, proposal);
}

/** New rules take effect only now. Members stay, whether or not those match them. */
export async function finish(tx: Tx, proposal: MembershipProposal): Promise<void> {
  const { fleet, rules, previousRules } = proposal.change;
  if (rules) {
    await updateAll(tx.db, Fleets, [{ name: fleet, rules }], { where: ['name'], set: ['rules'] });
    tx.audit('fleet.set_rules', fleetScope(fleet), {
      before: { rules: previousRules },
      after: { rules },
    });
  }
  await releaseTargets(tx, proposal);
  // All fleets, since a narrowed rule can settle a conflict in another's favour. A commit does
  // this once, when the rules of all its fleets are in effect.
  if (rules && !tx.isFromGit) await joinByRule(tx);

  const { completed } = (await countOutcomes(tx.db, [proposal.id]))(proposal.id);
  const done = `${counted(completed, 'target')} completed.`;
  end(tx, proposal, 'completed', rules ? `The rules are in effect. ${done}` : done);
}
