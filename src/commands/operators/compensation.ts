import type { StepProgress } from '../../domain/operator/plan/model.js';
import { hasWrittenCrds, undoOf } from '../../domain/operator/plan/undo.js';
import { subjectOf } from '../../domain/operator/step.js';
import type { PlanProposal } from '../../domain/proposal/model.js';
import { getCluster } from '../../store/clusters.js';
import { getBundle } from '../../store/operator-bundles.js';
import { endCompensated, retreat } from '../proposals/transitions.js';
import { releaseCluster } from './claims.js';
import { auditStep, currentOf, hear, hold, order, type PlanContext } from './progress.js';

export async function undoStep(context: PlanContext): Promise<void> {
  const { proposal } = context;
  const { step, progress } = currentOf(proposal);
  if (progress.outcome === 'not_started') return retreat(proposal);
  // To put back an install that had failed would be to try it again, which nobody has asked for.
  const wasBroken = step.action === 'remove' && progress.earlier?.state === 'failed';
  if (!progress.wasFetched || wasBroken) return settle(context, 'restored', progress.earlier);

  // A cancel can come between a report and the step that reads it.
  const isWhole = progress.outcome === 'completed' || progress.awaited?.report?.error === null;
  if (await mustKeep(context, isWhole)) {
    return settle(context, 'kept', { ...step, state: isWhole ? 'installed' : 'failed' });
  }
  if (progress.outcome !== 'failed') progress.outcome = 'restoring';
  await order(context, undoOf(step, progress.earlier), true);
  proposal.phase = 'verify_batch';
}

export async function verifyUndo(context: PlanContext): Promise<void> {
  const { step, progress } = currentOf(context.proposal);
  const report = hear(context);
  if (!report) return;
  if (report.error === null) return settle(context, 'restored', progress.earlier);
  // Sync refuses to go back once it has written CRDs, which may be news here.
  if (await mustKeep(context, false)) return settle(context, 'kept', { ...step, state: 'failed' });
  progress.rollbackError = report.error;
  const { version } = progress.earlier ?? step;
  await settle(context, 'rollback_failed', { version, state: 'failed' });
}

async function mustKeep({ tx, proposal }: PlanContext, isWhole: boolean): Promise<boolean> {
  const { step, progress } = currentOf(proposal);
  if (step.kind !== 'api' || step.action === 'remove') return false;
  if (isWhole) return true;
  const { earlier } = progress;
  // A second try at a failed API has nothing to go back to.
  if (earlier?.version === step.version) return true;
  const before = earlier
    ? await getBundle(tx.db, { ...step, version: earlier.version })
    : undefined;
  const { crds } = await getCluster(tx.db, proposal.change.cluster);
  return hasWrittenCrds(await getBundle(tx.db, step), before, crds);
}

async function settle(
  context: PlanContext,
  outcome: StepProgress['outcome'],
  held: StepProgress['earlier'],
): Promise<void> {
  const { progress } = currentOf(context.proposal);
  Object.assign(progress, { outcome, awaited: null });
  await hold(context, held);
  auditStep(context);
  // The cause of it all stays `failed` once it is undone, as an agent does.
  if (progress.error !== null && outcome === 'restored') progress.outcome = 'failed';
  retreat(context.proposal);
}

export async function concludePlan({ tx, proposal }: PlanContext): Promise<void> {
  await releaseCluster(tx, proposal);
  const [kept, stuck] = [subjectsOf(proposal, 'kept'), subjectsOf(proposal, 'rollback_failed')];
  const sentences = [
    proposal.reason,
    kept && `It keeps ${kept}, whose CRDs were written.`,
    stuck && `It could not undo its change to ${stuck}.`,
    !kept && !stuck && 'The cluster is as it was.',
  ];
  const advice =
    'The cluster may hold either version, or a part of one. Mend the cause in the error of that ' +
    'step, and then install or remove it again.';
  endCompensated(tx, proposal, sentences.filter(Boolean).join(' '), stuck ? advice : null);
}

function subjectsOf({ change, progress }: PlanProposal, outcome: StepProgress['outcome']): string {
  const steps = change.steps.filter((_step, index) => progress?.[index]?.outcome === outcome);
  return steps.map(subjectOf).join(' and ');
}
