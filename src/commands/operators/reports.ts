import { distinct, pick } from '../../domain/collections.js';
import { conflict, notFound } from '../../domain/errors.js';
import type { Order, Orders, Report } from '../../domain/operator/plan/exchange.js';
import type { Awaited, PlanStep, StepProgress } from '../../domain/operator/plan/model.js';
import { isPlan } from '../../domain/proposal/change.js';
import type { PlanProposal } from '../../domain/proposal/model.js';
import { proposalWorkflowId } from '../../domain/proposal/standing.js';
import { clip } from '../../domain/text.js';
import { getCluster, lockCluster, readInstalls } from '../../store/clusters.js';
import { Clusters, type ClusterRow } from '../../store/entities/operators.js';
import { getBundle, readBundleFiles } from '../../store/operator-bundles.js';
import { getProposal, lockProposal, saveProposal } from '../../store/proposals.js';
import type { Tx } from '../transaction.js';

const LONGEST_REMARK = 2000;
const PROBLEMS_KEPT = 50;

/** Records what a cluster's sync reports, and gives it what to do next. */
export async function takeReport(tx: Tx, name: string, report: Report): Promise<Orders> {
  const seen = await getCluster(tx.db, name);
  if (report.dryRun) return previewOrders(tx, seen, report);
  // The proposal's lock comes first. One that has claimed the cluster since waits for the next report.
  const plan = seen.proposal === null ? null : await lockProposal(tx.db, seen.proposal);
  const cluster = await lockCluster(tx.db, name);
  await recordObservations(tx, cluster, report);
  const awaited =
    plan?.endedAt === null ? await recordProgress(tx, plan as PlanProposal, report) : [];
  const orders = await ordersOf(tx, cluster, awaited, report);
  // A step that was passed over must still come with its bundle.
  return cluster.proposal === seen.proposal ? orders : { ...orders, revision: 0 };
}

async function recordObservations(tx: Tx, cluster: ClusterRow, report: Report): Promise<void> {
  const { name } = cluster;
  const { identity = cluster.identity, crds = cluster.crds, problems = cluster.problems } = report;
  if (cluster.identity !== null && identity !== cluster.identity) {
    throw conflict(
      'wrong_cluster',
      `This is another Kubernetes cluster than the one that has reported as "${name}".`,
      'Check the kubeconfig. If the cluster was rebuilt, renew its token in Tidegate.',
    );
  }
  const kept = problems.slice(0, PROBLEMS_KEPT).map((text) => clip(text, LONGEST_REMARK));
  await tx.db.update(Clusters, { name }, { identity, crds, problems: kept, reportedAt: tx.now });
}

/** Returns the step that still waits for a report. One on any other step is late, and ignored. */
async function recordProgress(tx: Tx, plan: PlanProposal, { steps }: Report): Promise<Awaited[]> {
  const progress = plan.progress?.find(({ awaited }) => awaited?.report === null);
  const awaited = progress?.awaited;
  if (!progress || !awaited) return [];
  const before = JSON.stringify(progress);
  const reported = steps.findLast(({ id }) => id === awaited.id);
  // After a cancel it is not handed out any more, though a report on it still counts.
  const isWanted = awaited.isUndo || plan.state === 'running';
  if (isWanted) progress.wasFetched = true;
  if (reported) note(progress, awaited, reported);
  if (JSON.stringify(progress) !== before) await saveProposal(tx.db, plan);
  if (!awaited.report) return isWanted ? [awaited] : [];
  tx.signal(proposalWorkflowId(plan.id), 'progress');
  return [];
}

function note(progress: StepProgress, awaited: Awaited, reported: Report['steps'][number]): void {
  const { outcome, error, note: remark } = reported;
  progress.note = remark ? clip(remark, LONGEST_REMARK) : null;
  if (outcome === 'applying') return;
  const cause = clip(error || 'Sync gave no reason.', LONGEST_REMARK);
  awaited.report = { error: outcome === 'failed' ? cause : null };
}

async function previewOrders(tx: Tx, cluster: ClusterRow, report: Report): Promise<Orders> {
  const id = report.proposal ?? cluster.proposal;
  if (id === null) return ordersOf(tx, cluster, [], {});
  const { change, progress, state } = await getProposal(tx.db, id);
  const isAhead = state === 'waiting_approval' || state === 'running';
  if (!isPlan(change) || change.cluster !== cluster.name || (report.proposal && !isAhead)) {
    throw notFound(
      `waiting or running plan of cluster ${cluster.name} with the id`,
      id,
      'List the proposals.',
    );
  }
  const left = change.steps.flatMap((step, index) =>
    isAhead && progress?.[index]?.outcome !== 'completed'
      ? { id: `${id}/${index + 1}`, step, isUndo: false }
      : [],
  );
  return ordersOf(tx, cluster, left, {});
}

async function ordersOf(
  { db }: Tx,
  { name, revision, proposal }: ClusterRow,
  wanted: { id: string; step: PlanStep; isUndo: boolean }[],
  known: Pick<Report, 'revision'>,
): Promise<Orders> {
  const steps: Order[] = [];
  for (const { id, step, isUndo } of wanted) {
    steps.push({ id, ...step, bundle: (await getBundle(db, step)).id, isUndo });
  }
  const installs = (await readInstalls(db, name))
    .filter(({ state }) => state === 'installed')
    .map((each) => ({
      ...pick(each, ['kind', 'package', 'version', 'namespace']),
      bundle: each.id,
    }));
  const ids = distinct([...steps, ...installs].map(({ bundle }) => bundle));
  const bundles = known.revision === revision ? [] : await readBundleFiles(db, ids);
  return { revision, steps, isBusy: proposal !== null, installs, bundles };
}
