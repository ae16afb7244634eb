import { forbidden, may } from '../../domain/access/authority.js';
import { assertPhrase } from '../../domain/confirmation.js';
import type { ClusterFacts, OperatorWarning } from '../../domain/operator/model.js';
import { crdsOf } from '../../domain/operator/plan/blockers.js';
import type { PlanStep } from '../../domain/operator/plan/model.js';
import { resolvePlan, type PlanRequest } from '../../domain/operator/plan/resolve.js';
import { bundleOf, fieldWarnings } from '../../domain/operator/plan/warnings.js';
import { pairsChangedBy, stepWarnings } from '../../domain/operator/plan/warnings.js';
import { describeStep } from '../../domain/operator/step.js';
import type { PlanProposal } from '../../domain/proposal/model.js';
import { lockCluster, readFacts } from '../../store/clusters.js';
import { lockCatalog } from '../../store/locks.js';
import { readCatalog, readFields, type CatalogEntry } from '../../store/operator-bundles.js';
import { fileProposal } from '../proposals/filing.js';
import type { Tx } from '../transaction.js';
import { assertIdle, claimCluster } from './claims.js';
import { clusterScope } from './clusters.js';

export interface Wish extends PlanRequest {
  cluster: string;
  confirm?: string;
  timeout: string;
}

export interface Plan {
  steps: PlanStep[];
  warnings: OperatorWarning[];
  needsApproval: boolean;
  /** What to confirm it with. */
  phrase: string | null;
  /** Null for a dry run. */
  proposal: PlanProposal | null;
}

export async function proposePlan(tx: Tx, wish: Wish): Promise<Plan> {
  const { action, namespace, timeout } = wish;
  tx.authorize(namespace === null ? 'administer' : 'operate', null, clusterScope(wish.cluster));
  await lockCatalog(tx.db, 'shared');
  const cluster = await lockCluster(tx.db, wish.cluster);
  await assertIdle(tx, cluster);
  const catalog = await readCatalog(tx.db);
  const facts = await readFacts(tx.db, cluster);
  const steps = resolvePlan(wish, catalog, facts);
  const ofApi = steps.find(({ kind }) => kind === 'api');
  if (ofApi) assertMayChangeApi(tx, ofApi);

  const warnings = await warningsOn(tx, steps, catalog, facts);
  const isDeletion = action === 'remove' && namespace === null;
  const phrase = isDeletion ? `remove ${wish.package} from ${cluster.name}` : null;
  const plan = { steps, warnings, needsApproval: cluster.approval, phrase };
  if (tx.isDryRun) return { ...plan, proposal: null };
  if (phrase !== null) assertConfirmed(wish, phrase, facts);

  const proposal = await fileProposal(
    tx,
    {
      change: { operation: `${action}_operator`, cluster: cluster.name, steps, timeout },
      fleets: [],
      needs: { authority: ofApi ? 'administer' : 'operate', fleets: [] },
      facts: (['cluster', 'installs', 'stored'] as const).map((of) => ({
        of,
        cluster: cluster.name,
      })),
      preview: {
        agents: 0,
        warnings: warnings.map((each) => ({ ...each, agents: 0 })),
        comparisons: [],
      },
      targets: [],
    },
    cluster.approval ? 'review' : 'workflow',
  );
  if (!cluster.approval) await claimCluster(tx, proposal);
  return { ...plan, proposal };
}

/** Also as a dependency, since an API is shared by every namespace. */
function assertMayChangeApi({ actor }: Tx, step: PlanStep): void {
  if (may(actor, 'administer', null)) return;
  throw forbidden(
    `This would first ${describeStep(step)}, which needs an admin, and ${actor.name} has the role ${actor.role}.`,
    'Ask an admin to do that, and then try again.',
  );
}

function assertConfirmed(
  { package: name, confirm }: Wish,
  phrase: string,
  facts: ClusterFacts,
): void {
  const measurement = `This deletes the CRDs ${crdsOf(facts, name).join(', ')}.`;
  const remedy = `To go on, confirm with "${phrase}".`;
  assertPhrase({ phrase, measurement }, confirm, { message: measurement, remedy });
}

async function warningsOn(
  { db }: Tx,
  steps: PlanStep[],
  catalog: CatalogEntry[],
  facts: ClusterFacts,
): Promise<OperatorWarning[]> {
  const warnings = steps.flatMap((step) => stepWarnings(step, catalog, facts));
  for (const { controller, api } of pairsChangedBy(steps, catalog, facts)) {
    const wanted = await readFields(db, bundleOf(controller, catalog).id);
    const offered = await readFields(db, bundleOf(api, catalog).id);
    warnings.push(...fieldWarnings({ ...controller, fields: wanted }, { ...api, fields: offered }));
  }
  return warnings;
}
