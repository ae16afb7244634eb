import { listed } from '../domain/build/gate.js';
import { conflict } from '../domain/errors.js';
import { summarize, type Bundle } from '../domain/operator/bundle/bundle.js';
import { CRD_KIND } from '../domain/operator/bundle/kinds.js';
import type { Manifest } from '../domain/operator/bundle/manifests.js';
import { inSlot, type Slot } from '../domain/operator/model.js';
import { assertApiMayBe, assertApiMayGo } from '../domain/operator/plan/blockers.js';
import { assertNoOverlap, unavailable } from '../domain/operator/plan/blockers.js';
import type { Order } from '../domain/operator/plan/exchange.js';
import { MARKS, nameOf } from '../domain/operator/render/objects.js';
import { render } from '../domain/operator/render/render.js';
import { findApiServerCidrs } from './api-server.js';
import type { Kubernetes, Live } from './kubernetes.js';
import type { Observer } from './observer.js';
import { Owned } from './owned.js';
import { awaitGone, awaitReady, type Waiting } from './readiness.js';
import { certificatesFor } from './secrets.js';

export interface Surroundings {
  kubernetes: Kubernetes;
  observer: Observer;
  cluster: string;
  /** Empty for its endpoints. */
  apiServerCidrs: string[];
}

type Placed = Slot & { version: string };

interface Prepared extends Record<'crds' | 'secrets' | 'workload' | 'admission', Manifest[]> {
  owned: Owned;
  existing: Live[];
  skipped: Manifest[];
}

/** Each of these is safe to start again from the top, wherever it broke off. */
export class Installer {
  constructor(private readonly surroundings: Surroundings) {}

  /** Returns a note on what it has left out. */
  async *carryOut(order: Order, bundle: Bundle): Waiting<string | undefined> {
    if (order.action !== 'remove') return yield* this.install(order, bundle);
    yield* this.remove(order);
    return undefined;
  }

  private async *install(order: Order, bundle: Bundle): Waiting<string | undefined> {
    const { kubernetes } = this.surroundings;
    await this.recheck(order, bundle);
    const prepared = await this.prepare(order, bundle, { renews: false });
    const { owned, existing, skipped, crds, secrets, workload, admission } = prepared;
    const leaving = existing.filter(({ metadata }) => metadata.deletionTimestamp);
    if (leaving.length > 0) {
      yield* awaitGone(kubernetes, leaving);
      return yield* this.install(order, bundle);
    }
    const changed = crds.filter((crd) => existing.some((live) => nameOf(live) === nameOf(crd)));
    const added = crds.filter((crd) => !changed.includes(crd));
    const deployments = workload.filter(({ kind }) => kind === 'Deployment');

    await owned.apply(crds, { isDryRun: true });
    if (workload.length > 0) await owned.ensureNamespace();
    // A webhook may need to find its CRD to start. One that has objects needs the webhook first.
    await owned.apply(added);
    yield* awaitReady(kubernetes, added);
    await owned.apply([...secrets, ...workload]);
    yield* awaitReady(kubernetes, deployments, existing);
    if (changed.length > 0) await this.recheck(order, bundle);
    await owned.apply([...changed, ...admission]);
    yield* awaitReady(kubernetes, changed);
    await owned.prune([...secrets, ...workload, ...admission]);
    if (skipped.length === 0) return undefined;
    return `Skipped, since the cluster lacks their kinds: ${listed(skipped.map(nameOf))}.`;
  }

  private async *remove(order: Order): Waiting {
    const { kubernetes, observer } = this.surroundings;
    const owned = this.ownedBy(order);
    const crds = order.kind === 'api' ? await owned.ofKind(CRD_KIND) : [];
    if (crds.length > 0 && order.isUndo) {
      const message = `The CRDs of API ${order.package} have been written.`;
      throw conflict('crds_written', message, 'Only a confirmed removal deletes them.');
    }
    if (crds.length > 0) {
      const facts = await observer.facts();
      // One that is on its way out has passed this check, and can no longer be counted.
      const leaving = crds
        .filter(({ metadata }) => metadata.deletionTimestamp)
        .map(({ metadata }) => metadata.name);
      const staying = facts.crds.filter(({ name }) => !leaving.includes(name));
      assertApiMayGo(order.package, { ...facts, crds: staying });
    }
    for (const crd of crds) await kubernetes.remove(crd);
    yield* awaitGone(kubernetes, crds);
    await owned.prune([]);
  }

  /** Puts back what others have changed or deleted, and renews certificates. It waits for nothing. */
  async keepUp(install: Placed, bundle: Bundle): Promise<void> {
    const { owned, existing, ...objects } = await this.prepare(install, bundle, { renews: true });
    // As after a backup was restored. No version changes without a plan.
    const other = existing.find(
      ({ metadata }) => metadata.annotations?.[MARKS.version] !== install.version,
    );
    if (other) {
      throw conflict(
        'version_differs',
        `${nameOf(other)} is of version ${other.metadata.annotations?.[MARKS.version]}.`,
        'Upgrade it in Tidegate to that version, or remove it.',
      );
    }
    // Since it went, another may have taken its place.
    if (existing.length === 0) await this.recheck(install, bundle);
    const { crds, workload, admission, secrets } = objects;
    // A team's namespace is the team's to delete, and that is then reported as a problem.
    if (install.namespace === null && workload.length > 0) await owned.ensureNamespace();
    // Secrets go last, so that a new CA is trusted before any pod can serve its certificate.
    await owned.apply([...crds, ...workload, ...admission, ...secrets]);
  }

  /** The plan was made on a report, and the cluster may have changed since. */
  private async recheck(slot: Slot, bundle: Bundle): Promise<void> {
    const summary = summarize(bundle);
    const facts = await this.surroundings.observer.facts();
    if (slot.namespace === null) return assertApiMayBe(summary, facts);
    const others = facts.installs.filter((each) => !inSlot(slot)(each));
    assertNoOverlap(summary, slot.namespace, others);
    const unserved = summary.requires.filter(
      ({ crd, version }) =>
        !facts.crds.some(({ name, served }) => name === crd && served.includes(version)),
    );
    if (unserved.length === 0) return;
    throw unavailable(summary, unserved, 'The cluster does not serve that.');
  }

  private async prepare(
    placed: Placed,
    bundle: Bundle,
    options: { renews: boolean },
  ): Promise<Prepared> {
    const { kubernetes, apiServerCidrs: given } = this.surroundings;
    const owned = this.ownedBy(placed);
    const mustFind = given.length === 0 && needsApiServerCidrs(bundle);
    const rendering = render(
      bundle,
      owned.owner,
      mustFind ? await findApiServerCidrs(kubernetes) : given,
    );
    const { secrets, caBundleOf } = await certificatesFor(
      kubernetes,
      rendering.endpoints,
      owned.owner,
      options,
    );
    const skipped = await owned.unserved(rendering.workload);
    const objects = {
      crds: rendering.crds(caBundleOf),
      secrets,
      workload: rendering.workload.filter((each) => !skipped.includes(each)),
      admission: rendering.admission(caBundleOf),
    };
    const existing = await owned.claim(Object.values<Manifest[]>(objects).flat());
    return { ...objects, owned, existing, skipped };
  }

  private ownedBy({ package: name, namespace, version }: Placed): Owned {
    const { kubernetes, cluster } = this.surroundings;
    return new Owned(kubernetes, { cluster, package: name, namespace, version });
  }
}

export function needsApiServerCidrs({ kind, csv }: Bundle): boolean {
  return kind === 'api' && csv.spec.webhookdefinitions.length > 0;
}
