// A cluster runs one plan at once. Those that wait for a reviewer claim nothing.
import { blocked } from '../../domain/operator/plan/blockers.js';
import { isPlan } from '../../domain/proposal/change.js';
import type { PlanProposal } from '../../domain/proposal/model.js';
import { lockCluster } from '../../store/clusters.js';
import { Clusters, type ClusterRow } from '../../store/entities/operators.js';
import { getProposal } from '../../store/proposals.js';
import { assertFresh } from '../proposals/lapses.js';
import type { Tx } from '../transaction.js';

export async function assertIdle(tx: Tx, { name, proposal }: ClusterRow): Promise<void> {
  if (proposal === null) return;
  const { change } = await getProposal(tx.db, proposal);
  const steps = isPlan(change) ? change.steps : [];
  throw blocked(
    'cluster_busy',
    `Proposal ${proposal} is running in cluster "${name}".`,
    'Wait until it has ended, or cancel it.',
    steps.map((step) => ({ package: step.package, namespace: step.namespace ?? undefined })),
  );
}

/** The caller holds the cluster's lock. */
export async function claimCluster(tx: Tx, { id, change }: PlanProposal): Promise<void> {
  await tx.db.update(Clusters, { name: change.cluster }, { proposal: id });
}

export async function claimApproved(tx: Tx, proposal: PlanProposal): Promise<void> {
  await assertIdle(tx, await lockCluster(tx.db, proposal.change.cluster));
  await assertFresh(tx, proposal);
  await claimCluster(tx, proposal);
}

export async function releaseCluster(tx: Tx, { id, change }: PlanProposal): Promise<void> {
  await tx.db.update(Clusters, { name: change.cluster, proposal: id }, { proposal: null });
}
