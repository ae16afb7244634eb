import { inSlot } from '../../domain/operator/model.js';
import { describeStep } from '../../domain/operator/step.js';
import { counted } from '../../domain/text.js';
import { readInstalls } from '../../store/clusters.js';
import { advance, beginCompensation, end } from '../proposals/transitions.js';
import { releaseCluster } from './claims.js';
import { auditStep, currentOf, hear, hold, order, type PlanContext } from './progress.js';

export async function startStep(context: PlanContext): Promise<void> {
  const { tx, proposal } = context;
  const { change, batch, batches } = proposal;
  const { step, progress } = currentOf(proposal);
  const present = (await readInstalls(tx.db, change.cluster)).find(inSlot(step));
  progress.earlier = present ? { version: present.version, state: present.state } : null;
  progress.outcome = 'applying';
  await order(context, step, false);
  proposal.phase = 'confirm_batch';
  proposal.reason = `Step ${batch} of ${batches} waits for sync to ${describeStep(step)}.`;
}

export async function confirmStep(context: PlanContext): Promise<void> {
  const { tx, proposal } = context;
  const { step, progress } = currentOf(proposal);
  const report = hear(context);
  if (!report) return;
  progress.error = report.error;
  progress.outcome = report.error === null ? 'completed' : 'failed';
  auditStep(context);
  if (report.error !== null) {
    const which = `Step ${proposal.batch} of ${proposal.batches}`;
    return beginCompensation(tx, proposal, `${which} failed to ${describeStep(step)}.`);
  }
  await hold(context, step.action === 'remove' ? null : { ...step, state: 'installed' });
  advance(proposal);
}

export async function completePlan({ tx, proposal }: PlanContext): Promise<void> {
  await releaseCluster(tx, proposal);
  end(tx, proposal, 'completed', `Sync has carried out ${counted(proposal.batches, 'step')}.`);
}
