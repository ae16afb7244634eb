// What a plan's execution and its compensation share. Each step of a plan is a batch of its proposal.
import { toMillis } from '../../domain/duration.js';
import type { InstallState } from '../../domain/operator/model.js';
import type { PlanStep, StepProgress } from '../../domain/operator/plan/model.js';
import type { PlanProposal } from '../../domain/proposal/model.js';
import { lockCluster, writeInstall } from '../../store/clusters.js';
import { getBundle } from '../../store/operator-bundles.js';
import type { StepContext } from '../proposals/step.js';
import { clusterScope } from './clusters.js';

export type PlanContext = StepContext<PlanProposal>;

const STATES = { install: 'installing', upgrade: 'upgrading', remove: 'removing' } as const;

export function currentOf({ change, progress, batch }: PlanProposal): {
  step: PlanStep;
  progress: StepProgress;
} {
  const [step, soFar] = [change.steps[batch - 1], progress?.[batch - 1]];
  if (!step || !soFar) throw new Error(`A plan has no step ${batch}.`);
  return { step, progress: soFar };
}

/** Records what the present step's slot holds. Null stands for nothing. */
export async function hold(
  { tx, proposal }: PlanContext,
  held: { version: string; state: InstallState } | null,
): Promise<void> {
  const { cluster } = proposal.change;
  const { step } = currentOf(proposal);
  await lockCluster(tx.db, cluster);
  if (!held) return writeInstall(tx.db, cluster, step, null);
  const { id } = await getBundle(tx.db, { ...step, version: held.version });
  await writeInstall(tx.db, cluster, step, { bundle: id, state: held.state });
}

/** Sync gets it with its next report. */
export async function order(context: PlanContext, step: PlanStep, isUndo: boolean): Promise<void> {
  const { tx, proposal, recheckIn } = context;
  const id = `${proposal.id}/${proposal.batch}${isUndo ? '/undo' : ''}`;
  const since = tx.now.toISOString();
  Object.assign(currentOf(proposal).progress, {
    awaited: { id, step, isUndo, since, report: null },
    note: null,
  });
  await hold(context, { version: step.version, state: STATES[step.action] });
  recheckIn(toMillis(proposal.change.timeout));
}

/** Undefined while it may yet come. Silence is a failure. */
export function hear({
  tx,
  proposal,
  recheckIn,
}: PlanContext): { error: string | null } | undefined {
  const { timeout } = proposal.change;
  const { progress } = currentOf(proposal);
  const { awaited, note, wasFetched } = progress;
  if (!awaited) throw new Error('A plan awaits no step.');
  const leftMs = Date.parse(awaited.since) + toMillis(timeout) - tx.now.getTime();
  if (!awaited.report && leftMs > 0) return void recheckIn(leftMs);

  progress.awaited = null;
  if (awaited.report) return awaited.report;
  progress.note = null;
  if (!wasFetched) return { error: `No sync fetched it within ${timeout}. Check that one runs.` };
  return { error: `Sync did not finish it within ${timeout}.${note ? ` ${note}` : ''}` };
}

/** Sync's own words stay out, since an API server's error can quote a manifest. */
export function auditStep({ tx, proposal }: PlanContext): void {
  const { step, progress } = currentOf(proposal);
  const { cluster } = proposal.change;
  tx.audit(`operator.${step.action}`, clusterScope(cluster), {
    before: progress.earlier ?? undefined,
    after: { ...step, outcome: progress.outcome },
  });
}
