import { expect } from 'vitest';
import { aShell } from '../../support/cli.js';
import { aCluster } from '../../support/operators/cluster.js';
import { eventually } from '../../support/until.js';

export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

const LISTS = [
  CRDS,
  '/apis/apps/v1/deployments',
  '/apis/networking.k8s.io/v1/networkpolicies',
  ...['services', 'secrets', 'configmaps', 'serviceaccounts'].map((name) => `/api/v1/${name}`),
  ...['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'].map(
    (name) => `/apis/rbac.authorization.k8s.io/v1/${name}`,
  ),
  ...['mutating', 'validating'].map(
    (name) => `/apis/admissionregistration.k8s.io/v1/${name}webhookconfigurations`,
  ),
];

/** A cluster of Tidegate's for one package, with a real `operators sync` and the test for a kubelet. */
export async function aSyncedCluster(stack, kubernetes, name) {
  const cluster = await aCluster(stack);
  const shell = aShell({ env: { TIDEGATE_URL: stack.api.origin, TIDEGATE_TOKEN: cluster.token } });
  const command = [
    'operators',
    'sync',
    '--cluster',
    cluster.name,
    '--kubeconfig',
    kubernetes.kubeconfig,
  ];
  const labelled = async (path) =>
    (await kubernetes.get(`${path}?labelSelector=tidegate/package=${name}`)).items;

  async function runPods() {
    for (const { metadata, spec, status } of await labelled('/apis/apps/v1/deployments')) {
      if (status.observedGeneration === metadata.generation) continue;
      const verdict = synced.pods(spec.template.spec.containers[0].image);
      if (verdict === 'pending') continue;
      const { replicas } = spec;
      const ready = verdict === 'ready' ? replicas : 0;
      const stalled = {
        type: 'Progressing',
        status: 'False',
        reason: 'ProgressDeadlineExceeded',
        message: 'It crashes.',
      };
      const counts = {
        replicas,
        updatedReplicas: replicas,
        readyReplicas: ready,
        availableReplicas: ready,
      };
      const conditions = verdict === 'ready' ? null : [stalled];
      const path = `/apis/apps/v1/namespaces/${metadata.namespace}/deployments/${metadata.name}/status`;
      await kubernetes.call('PATCH', path, {
        status: { observedGeneration: metadata.generation, ...counts, conditions },
      });
    }
  }

  const synced = {
    ...cluster,
    /** What becomes of the pods of an image: `ready`, `pending` or `crashing`. */
    pods: () => 'ready',
    ask: (action, request) => cluster.ask(action, { package: name, ...request }),
    start: (action, request) => cluster.start(action, { package: name, ...request }),
    startSync: (...flags) => shell.start([...command, ...flags]),
    syncOnce: () => synced.startSync('--once').ended,
    /** Runs pods until `assertions` hold. */
    settle: (assertions) => eventually(() => runPods().then(assertions), { patienceMs: 90_000 }),
    /** Runs a sync until the plan has ended, and returns that. */
    async finish(plan) {
      const job = synced.startSync();
      const ended = await synced.settle(async () => {
        const latest = await plan.get();
        expect(latest.endedAt, job.stderr).not.toBeNull();
        return latest;
      });
      await job.pressCtrlC();
      return ended;
    },
    async carryOut(action, request) {
      const ended = await synced.finish(await synced.start(action, request));
      expect(ended.state, JSON.stringify(ended.steps)).toBe('completed');
      return ended;
    },
    /** The package's objects with their resource versions, by "plural namespace/name". */
    async objects() {
      const entries = [];
      for (const path of LISTS) {
        for (const { metadata } of await labelled(path)) {
          const place = [metadata.namespace, metadata.name].filter(Boolean).join('/');
          entries.push([`${path.split('/').at(-1)} ${place}`, metadata.resourceVersion]);
        }
      }
      return Object.fromEntries(entries);
    },
  };
  return synced;
}

/** By an access review, with the groups that the account's token would have. */
async function mayAccount(kubernetes, account, resourceAttributes) {
  const [namespace, name] = account.split('/');
  const groups = [
    'system:authenticated',
    'system:serviceaccounts',
    `system:serviceaccounts:${namespace}`,
  ];
  const spec = { user: `system:serviceaccount:${namespace}:${name}`, groups, resourceAttributes };
  const review = await kubernetes.post('/apis/authorization.k8s.io/v1/subjectaccessreviews', {
    spec,
  });
  return review.status.allowed;
}

/** Every resource that the API server has, as an access review names it. */
async function allResources(kubernetes) {
  const { groups } = await kubernetes.get('/apis');
  const paths = [
    '/api/v1',
    ...groups.map(({ preferredVersion }) => `/apis/${preferredVersion.groupVersion}`),
  ];
  const lists = await Promise.all(paths.map((path) => kubernetes.get(path)));
  return lists.flatMap(({ groupVersion, resources }) =>
    resources
      .filter(({ name }) => !name.includes('/'))
      .map(({ name }) => ({
        group: groupVersion.includes('/') ? groupVersion.split('/')[0] : '',
        resource: name,
      })),
  );
}

/** Those of all resources on which the account has any of these verbs. */
export async function accessOf(kubernetes, account, verbs, namespace) {
  const allowed = [];
  for (const resource of await allResources(kubernetes)) {
    const asked = verbs.map((verb) =>
      mayAccount(kubernetes, account, { ...resource, verb, namespace }),
    );
    if ((await Promise.all(asked)).includes(true)) allowed.push(resource.resource);
  }
  // Everyone may ask what they themselves may do.
  return allowed.filter((name) => !name.startsWith('selfsubject')).sort();
}

export const READS = ['get', 'list', 'watch'];
export const WRITES = ['create', 'update', 'patch', 'delete'];
