import { listed } from '../domain/build/gate.js';
import { conflict } from '../domain/errors.js';
import { bundleKindOf, CRD_KIND, PRUNED_KINDS } from '../domain/operator/bundle/kinds.js';
import type { Kind } from '../domain/operator/bundle/kinds.js';
import type { Manifest } from '../domain/operator/bundle/manifests.js';
import { isOwnedBy, labelsOf, nameOf, namespaceOf } from '../domain/operator/render/objects.js';
import type { Owner } from '../domain/operator/render/objects.js';
import { KubernetesError, type Kubernetes, type Live } from './kubernetes.js';

/** How the API server says that a field can change only with a new object. */
const IMMUTABLE =
  /immutable|cannot change roleRef|may not be changed|may not be specified when strategy/;

/** The objects of one install. It writes and deletes none that lack its marks. */
export class Owned {
  constructor(
    private readonly kubernetes: Kubernetes,
    readonly owner: Owner,
  ) {}

  /** It may be a team's, so it is neither changed nor ever deleted. */
  async ensureNamespace(): Promise<void> {
    const metadata = { name: namespaceOf(this.owner) };
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata };
    if (!(await this.kubernetes.find(namespace))) await this.kubernetes.apply(namespace);
  }

  /** Those of an optional kind that the cluster lacks. */
  async unserved(objects: Manifest[]): Promise<Manifest[]> {
    const unserved = [];
    for (const object of objects) {
      const isOptional = bundleKindOf(object)?.isOptional;
      if (isOptional && !(await this.kubernetes.serves(object))) unserved.push(object);
    }
    return unserved;
  }

  /** Returns those that exist. It refuses before anything is written if one is another's. */
  async claim(objects: Manifest[]): Promise<Live[]> {
    const existing = [];
    for (const object of objects) existing.push((await this.kubernetes.find(object)) ?? []);
    const foreign = existing.flat().filter((live) => !isOwnedBy(live, this.owner));
    if (foreign.length === 0) return existing.flat();
    throw conflict(
      'object_conflict',
      `Others have installed ${listed(foreign.map(nameOf))}.`,
      'Remove that with whatever installed it, and try again.',
    );
  }

  async apply(objects: Manifest[], { isDryRun = false } = {}): Promise<void> {
    for (const object of objects) {
      try {
        await this.kubernetes.apply(object, { isDryRun });
      } catch (error) {
        if (!(error instanceof KubernetesError)) throw error;
        const isFixed = error.status === 422 && IMMUTABLE.test(error.message);
        if (isFixed && object.kind !== CRD_KIND.kind) await this.replace(object);
        else throw new KubernetesError(error.status, `${nameOf(object)}: ${error.message}`);
      }
    }
  }

  private async replace(object: Manifest): Promise<void> {
    for (const live of await this.claim([object])) await this.kubernetes.remove(live);
    await this.kubernetes.apply(object);
  }

  async ofKind(kind: Kind): Promise<Live[]> {
    if (kind.isOptional && !(await this.kubernetes.serves(kind))) return [];
    const pairs = Object.entries(labelsOf(this.owner)).map((pair) => pair.join('='));
    const found = await this.kubernetes.findAll(kind, { labels: pairs.join(',') });
    return found.filter((live) => isOwnedBy(live, this.owner));
  }

  /** Deletes all but `kept`, and never a CRD. */
  async prune(kept: Manifest[]): Promise<void> {
    const names = new Set(kept.map(nameOf));
    for (const kind of PRUNED_KINDS) {
      for (const live of await this.ofKind(kind)) {
        if (!names.has(nameOf(live))) await this.kubernetes.remove(live);
      }
    }
  }
}
