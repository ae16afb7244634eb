import { DomainError } from '../../../src/domain/errors.js';
import { resolvePlan } from '../../../src/domain/operator/plan/resolve.js';

/** A cluster in memory, which applies each accepted plan as an API server would. */
export function aModelCluster(catalog, afterEachStep = () => {}) {
  const cluster = {
    installs: [],
    crds: [],
    /** The steps as text, or the refusal's code and blockers. */
    ask(action, request) {
      let steps;
      try {
        steps = resolvePlan(
          { action, package: 'foo', namespace: null, ...request },
          catalog,
          cluster,
        );
      } catch (error) {
        if (!(error instanceof DomainError)) throw error;
        return { code: error.code, ...error.members };
      }
      for (const step of steps) {
        apply(step);
        afterEachStep(cluster, step);
      }
      return steps.map((step) => `${step.action} ${step.namespace ?? 'api'} ${step.version}`);
    },
    install: (version, namespace) => cluster.ask('install', { version, namespace }),
    remove: (namespace) => cluster.ask('remove', { namespace }),
    api: () => cluster.installs.find(({ kind }) => kind === 'api')?.version,
    migrate() {
      for (const crd of cluster.crds) crd.storedVersions = [crd.storage];
    },
  };

  function apply({ action, kind, package: name, version, namespace }) {
    cluster.installs = cluster.installs.filter(
      (each) => each.package !== name || each.namespace !== namespace,
    );
    if (action === 'remove') {
      if (kind === 'api')
        cluster.crds = cluster.crds.filter((crd) => crd.installedBy?.package !== name);
      return;
    }
    const bundle = catalog.find(
      (each) => each.kind === kind && each.package === name && each.version === version,
    );
    cluster.installs.push({ ...bundle, namespace, state: 'installed' });
    for (const { crd, served, storage } of bundle.provides) {
      const { storedVersions = [], objects = 0 } =
        cluster.crds.find((each) => each.name === crd) ?? {};
      const written = {
        name: crd,
        served,
        storage,
        storedVersions: [...new Set([...storedVersions, storage])],
        objects,
        installedBy: { package: name, version },
      };
      cluster.crds = [...cluster.crds.filter((each) => each.name !== crd), written];
    }
  }
  return cluster;
}
