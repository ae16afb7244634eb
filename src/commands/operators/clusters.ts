import { conflict } from '../../domain/errors.js';
import { sha256 } from '../../domain/hash.js';
import { counted } from '../../domain/text.js';
import { getCluster, lockCluster, readInstalls } from '../../store/clusters.js';
import { Clusters, type ClusterRow } from '../../store/entities/operators.js';
import { lockKey } from '../../store/locks.js';
import { passReview } from '../proposals/gate.js';
import { newSecret } from '../secrets.js';
import type { Scope, Tx } from '../transaction.js';
import { assertIdle } from './claims.js';

export const clusterScope = (name: string): Scope => ({ subject: `cluster/${name}` });

export interface WithToken {
  cluster: ClusterRow;
  token: string;
}

export async function createCluster(
  tx: Tx,
  { name, approval }: Pick<ClusterRow, 'name' | 'approval'>,
): Promise<WithToken> {
  tx.authorize('administer', null, clusterScope(name));
  await lockKey(tx.db, `cluster/${name}`);
  if (await tx.db.existsBy(Clusters, { name })) {
    throw conflict('already_exists', `Cluster "${name}" exists.`, 'Choose another name.');
  }
  const token = newSecret('cluster');
  const cluster: ClusterRow = {
    name,
    approval,
    secretHash: sha256(token),
    identity: null,
    revision: 1,
    proposal: null,
    crds: [],
    problems: [],
    reportedAt: null,
    createdAt: tx.now,
  };
  await tx.db.insert(Clusters, cluster);
  tx.audit('cluster.create', clusterScope(name), { after: { approval } });
  return { cluster, token };
}

/** Turning approval off takes an approval. */
export async function setApproval(tx: Tx, name: string, approval: boolean): Promise<ClusterRow> {
  tx.authorize('administer', null, clusterScope(name));
  const cluster = await lockCluster(tx.db, name);
  if (cluster.approval === approval) return cluster;
  await passReview(tx, cluster.approval, () => ({
    change: { operation: 'update_cluster', cluster: name, approval },
    fleets: [],
    needs: { authority: 'administer', fleets: [] },
    facts: [{ of: 'cluster', cluster: name }],
    preview: { agents: 0, warnings: [], comparisons: [] },
  }));
  await tx.db.update(Clusters, { name }, { approval });
  tx.audit('cluster.update', clusterScope(name), {
    before: { approval: cluster.approval },
    after: { approval },
  });
  return { ...cluster, approval };
}

/** The next report may come from another Kubernetes cluster, such as one that was rebuilt. */
export async function renewToken(tx: Tx, name: string): Promise<WithToken> {
  tx.authorize('administer', null, clusterScope(name));
  await lockCluster(tx.db, name);
  const token = newSecret('cluster');
  await tx.db.update(Clusters, { name }, { secretHash: sha256(token), identity: null });
  tx.audit('cluster.renew_token', clusterScope(name));
  return { cluster: await getCluster(tx.db, name), token };
}

/** Nothing in the Kubernetes cluster changes. */
export async function deleteCluster(tx: Tx, name: string, force: boolean): Promise<void> {
  tx.authorize('administer', null, clusterScope(name));
  await assertIdle(tx, await lockCluster(tx.db, name));
  const installs = await readInstalls(tx.db, name);
  if (installs.length > 0 && !force) {
    throw conflict(
      'cluster_not_empty',
      `Cluster "${name}" has ${counted(installs.length, 'install')}, whose certificates nothing would renew.`,
      'Remove them first. If the Kubernetes cluster is gone, delete it with force.',
    );
  }
  await tx.db.delete(Clusters, { name });
  const left = installs.map(({ package: of, version, namespace }) => ({
    package: of,
    version,
    namespace,
  }));
  tx.audit('cluster.delete', clusterScope(name), { before: { installs: left } });
}
