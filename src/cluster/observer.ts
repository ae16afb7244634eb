import { CRD_KIND, DEPLOYMENT_KIND } from '../domain/operator/bundle/kinds.js';
import type { Crd } from '../domain/operator/bundle/manifests.js';
import { observedCrdSchema } from '../domain/operator/model.js';
import type { ClusterFacts, Install, ObservedCrd } from '../domain/operator/model.js';
import { declarationSchema, LABELS, MARKS } from '../domain/operator/render/objects.js';
import { KubernetesError, type Kubernetes, type Live } from './kubernetes.js';

/** A list waits for conversion, and a broken webhook must not hold up the report. */
const COUNT_TIMEOUT_MS = 5000;

type LiveCrd = Pick<Crd, 'spec'> & { status?: { storedVersions?: string[] | null } };

/** Reads what the resolver needs to know from the cluster itself. */
export class Observer {
  /** By name. A large cluster's CRDs are many megabytes, so each is read only when it changes. */
  private known = new Map<string, { stamp: string; crd: ObservedCrd }>();

  constructor(
    private readonly kubernetes: Kubernetes,
    private readonly cluster: string,
  ) {}

  async identity(): Promise<string | undefined> {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system' } };
    return (await this.kubernetes.find(namespace))?.metadata.uid;
  }

  /** All of them. Only the objects of our own are counted. */
  async crds(): Promise<ObservedCrd[]> {
    const current: typeof this.known = new Map();
    for (const listed of await this.kubernetes.findAll(CRD_KIND)) {
      const { name, uid, resourceVersion } = listed.metadata;
      const stamp = `${uid}/${resourceVersion}`;
      const known = this.known.get(name);
      const crd = known?.stamp === stamp ? known.crd : await this.read(listed);
      if (crd) current.set(name, { stamp, crd });
    }
    this.known = current;
    return Promise.all(
      [...current.values()].map(async ({ crd }) => ({ ...crd, objects: await this.count(crd) })),
    );
  }

  /** Its installs are the controllers alone: an API is known by the marks on its CRDs. */
  async facts(): Promise<ClusterFacts> {
    const deployments = await this.kubernetes.findAll(DEPLOYMENT_KIND, { labels: LABELS.package });
    return {
      installs: deployments.flatMap((each) => this.controllerOf(each) ?? []),
      crds: await this.crds(),
    };
  }

  private async read(listed: Live): Promise<ObservedCrd | undefined> {
    const live = await this.kubernetes.find<LiveCrd>(listed);
    if (!live) return undefined;
    const served = live.spec.versions.filter((version) => version.served);
    return {
      name: live.metadata.name,
      served: served.map(({ name }) => name),
      storedVersions: live.status?.storedVersions ?? [],
      objects: null,
      installedBy: this.writerOf(live) ?? null,
    };
  }

  private writerOf({ metadata: { labels, annotations } }: Live): ObservedCrd['installedBy'] {
    if (annotations?.[MARKS.cluster] !== this.cluster) return undefined;
    const marks = { package: labels?.[LABELS.package], version: annotations[MARKS.version] };
    return observedCrdSchema.shape.installedBy.safeParse(marks).data;
  }

  private async count({
    name,
    served,
    storedVersions,
    installedBy,
  }: ObservedCrd): Promise<number | null> {
    if (!installedBy) return null;
    // Objects need no conversion to be listed in the version in which they are stored.
    const stored = storedVersions.filter((version) => served.includes(version)).reverse();
    for (const version of stored.length > 0 ? stored : served.slice(0, 1)) {
      try {
        return await this.kubernetes.count(name, version, COUNT_TIMEOUT_MS);
      } catch (error) {
        if (!(error instanceof KubernetesError)) throw error;
      }
    }
    return null;
  }

  private controllerOf(deployment: Live): Install | undefined {
    const { namespace, annotations, labels } = deployment.metadata;
    const writer = this.writerOf(deployment);
    const declared = declarationOf(annotations?.[MARKS.declares]);
    if (!writer || !declared || !namespace || labels?.[LABELS.namespace] !== namespace)
      return undefined;
    const nothing = { provides: [], conversion: 'none' as const, warnings: [] };
    return {
      kind: 'controller',
      ...writer,
      ...declared,
      ...nothing,
      namespace,
      state: 'installed',
    };
  }
}

/** Whoever may write in the namespace can have changed it. */
function declarationOf(text = ''): Pick<Install, 'manages' | 'requires'> | undefined {
  try {
    return declarationSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
