import { expect, test } from 'vitest';
import { issue } from '../../src/cluster/certificates.js';
import { aCrd, addToCatalog, aFoo, kindOf } from '../support/operators/foo.js';
import { useStack } from '../support/stack.js';
import { useKubernetes } from './kubernetes/server.js';
import { accessOf, aSyncedCluster, CRDS, READS, WRITES } from './kubernetes/synced.js';

const stack = useStack();
const kubernetes = useKubernetes();

/** The three releases of an operator with this name, whose CRD no other test touches. */
async function aClusterFor(name, edits = {}) {
  const releases = ['1.0.0', '2.0.0', '3.0.0'].map((version) =>
    aFoo(version, { name, edit: edits[version] }),
  );
  await addToCatalog(stack.api, ...releases);
  return aSyncedCluster(stack, kubernetes, name);
}

const crdPath = (name) => `${CRDS}/${name}s.example.com`;
const objectsPath = (name, version, namespace) =>
  `/apis/example.com/${version}/namespaces/${namespace}/${name}s`;
const only = (objects, pattern) =>
  Object.fromEntries(Object.entries(objects).filter(([name]) => pattern.test(name)));

function createObject(name, version, namespace) {
  const object = {
    apiVersion: `example.com/${version}`,
    kind: kindOf(name),
    metadata: { name: 'mine' },
    spec: {},
  };
  return kubernetes.post(objectsPath(name, version, namespace), object);
}

test('two controller versions share one API, each confined, and removing one leaves the CRD and its objects', async () => {
  const cluster = await aClusterFor('foo');
  await cluster.carryOut('install', { version: '3.0.0', namespace: 'three' });
  const api = only(await cluster.objects(), /^customresource|tidegate-apis/);

  await cluster.carryOut('install', { version: '2.0.0', namespace: 'two' });

  expect(await cluster.installs()).toEqual(['api 3.0.0', 'three 3.0.0', 'two 2.0.0']);
  const { items } = await kubernetes.get(
    '/apis/apps/v1/deployments?labelSelector=tidegate/package=foo',
  );
  expect(
    items.map(
      ({ metadata, spec }) => `${metadata.namespace} ${spec.template.spec.containers[0].image}`,
    ),
  ).toEqual([
    'three example.com/foo-manager:3.0.0',
    'tidegate-apis example.com/foo-webhook:3.0.0',
    'two example.com/foo-manager:2.0.0',
  ]);
  const secret = await kubernetes.get(
    '/api/v1/namespaces/tidegate-apis/secrets/foo-conversion-cert',
  );
  expect((await kubernetes.get(crdPath('foo'))).spec.conversion.webhook.clientConfig).toEqual({
    service: { namespace: 'tidegate-apis', name: 'foo-conversion', path: '/convert', port: 443 },
    caBundle: secret.data['ca.crt'],
  });
  const policy = await kubernetes.get(
    '/apis/networking.k8s.io/v1/namespaces/tidegate-apis/networkpolicies/foo-conversion',
  );
  expect(policy.spec.ingress[0].from).toEqual([{ ipBlock: { cidr: '127.0.0.1/32' } }]);

  for (const namespace of ['tidegate-apis', 'two', undefined]) {
    expect(
      await accessOf(kubernetes, 'tidegate-apis/foo-conversion', [...READS, ...WRITES], namespace),
    ).toEqual([]);
  }
  expect(await accessOf(kubernetes, 'two/foo-manager', WRITES, 'two')).toEqual([
    'configmaps',
    'foos',
    'secrets',
  ]);
  for (const namespace of ['three', 'tidegate-apis', undefined]) {
    expect(await accessOf(kubernetes, 'two/foo-manager', WRITES, namespace)).toEqual([]);
    expect(await accessOf(kubernetes, 'two/foo-manager', READS, namespace)).toEqual(['namespaces']);
  }

  const { metadata } = await createObject('foo', 'v2', 'three');
  const two = only(await cluster.objects(), /two/);
  await cluster.carryOut('remove', { namespace: 'three' });

  expect(await cluster.objects()).toEqual({ ...api, ...two });
  expect(await kubernetes.get(`${objectsPath('foo', 'v2', 'three')}/mine`)).toMatchObject({
    metadata,
    spec: { size: 1 },
  });
  expect((await cluster.get()).crds).toContainEqual(
    expect.objectContaining({ storedVersions: ['v2'], objects: 1 }),
  );
});

test('a blocked upgrade changes nothing, also if only the cluster knows of the blocker', async () => {
  const cluster = await aClusterFor('bar');
  const store = (...storedVersions) =>
    kubernetes.patch(`${crdPath('bar')}/status`, { status: { storedVersions } });
  await cluster.carryOut('install', { version: '1.0.0', namespace: 'bar-team' });
  await createObject('bar', 'v1beta1', 'bar-team');
  await cluster.carryOut('upgrade', { version: '2.0.0', namespace: 'bar-team' });
  // No webhook runs that could convert it.
  expect((await cluster.get()).crds).toContainEqual(
    expect.objectContaining({ name: 'bars.example.com', objects: 1 }),
  );
  await kubernetes.call('DELETE', `${objectsPath('bar', 'v1beta1', 'bar-team')}/mine`);
  expect(Object.keys(only(await cluster.objects(), /^configmaps/))).toEqual([
    'configmaps bar-team/bar-settings-2.0.0',
  ]);
  expect((await cluster.ask('upgrade', {})).body).toMatchObject({
    code: 'version_stored',
    blockers: [{ version: 'v1beta1' }],
  });

  await store('v1');
  await cluster.syncOnce();
  const plan = await cluster.start('upgrade', {});
  await cluster.next();
  await store('v1beta1', 'v1');
  const before = await cluster.objects();
  const { state, steps } = await cluster.finish(plan);

  expect([state, steps[0].error]).toEqual([
    'failed',
    expect.stringContaining('lacks bars.example.com/v1beta1'),
  ]);
  expect(await cluster.objects()).toEqual(before);
  expect(await cluster.installs()).toEqual(['api 2.0.0', 'bar-team 2.0.0']);

  await store('v1');
  await cluster.syncOnce();
  await cluster.carryOut('upgrade', {});
  expect((await kubernetes.get(crdPath('bar'))).status.storedVersions).toEqual(['v1', 'v2']);
});

test('a controller that crashes is removed again, or put back to its version', async () => {
  const relabel = ({ csv }) => {
    const { selector, template } = csv.spec.install.spec.deployments[0].spec;
    selector.matchLabels = template.metadata.labels = { app: 'renamed' };
  };
  const cluster = await aClusterFor('baz', { '3.0.0': relabel });
  cluster.pods = (image) => (image.endsWith('manager:3.0.0') ? 'crashing' : 'ready');

  const install = await cluster.finish(await cluster.start('install', { namespace: 'baz-team' }));

  expect(install.steps).toMatchObject([
    { outcome: 'kept' },
    { outcome: 'failed', error: expect.stringContaining('It crashes.') },
  ]);
  expect(only(await cluster.objects(), /baz-team/)).toEqual({});
  expect(await cluster.installs()).toEqual(['api 3.0.0']);

  await cluster.carryOut('install', { version: '2.0.0', namespace: 'baz-team' });
  const before = Object.keys(await cluster.objects());
  const upgrade = await cluster.finish(await cluster.start('upgrade', { namespace: 'baz-team' }));

  expect(upgrade.steps).toMatchObject([
    { outcome: 'failed', error: expect.stringContaining('It crashes.'), rollbackError: null },
  ]);
  expect(Object.keys(await cluster.objects())).toEqual(before);
  const { spec } = await kubernetes.get(
    '/apis/apps/v1/namespaces/baz-team/deployments/baz-manager',
  );
  expect(spec.template.spec.containers[0].image).toBe('example.com/baz-manager:2.0.0');
});

test('a CRD changes only behind a ready webhook, though sync is killed meanwhile', async () => {
  const cluster = await aClusterFor('qux');
  const served = async () =>
    (await kubernetes.get(crdPath('qux'))).spec.versions.map(({ name }) => name);
  await cluster.carryOut('install', { version: '1.0.0' });
  const before = await cluster.objects();
  cluster.pods = () => 'crashing';
  await cluster.finish(await cluster.start('upgrade', { version: '2.0.0' }));
  expect([await cluster.objects(), await cluster.installs()]).toEqual([before, ['api 1.0.0']]);

  cluster.pods = () => 'pending';
  const plan = await cluster.start('upgrade', { version: '2.0.0' });
  const job = cluster.startSync();
  await plan.reaches({
    steps: [{ note: 'It waits for Deployment tidegate-apis/qux-conversion to be ready.' }],
  });
  job.child.kill('SIGKILL');
  expect(await served()).toEqual(['v1beta1']);

  cluster.pods = () => 'ready';
  expect((await cluster.finish(plan)).state).toBe('completed');
  expect(await served()).toEqual(['v1beta1', 'v1']);
});

test("others' objects and CRDs are refused, and left as they are", async () => {
  const cluster = await aClusterFor('zap');
  await kubernetes.post(CRDS, aCrd('zap', ['v1', 'v2']));
  const unaware = await cluster.finish(await cluster.start('install', {}));
  expect(unaware.steps[0].error).toContain('installed by others');
  expect((await cluster.ask('install', {})).body.code).toBe('crd_conflict');
  expect([await cluster.installs(), await cluster.objects()]).toEqual([[], {}]);

  await kubernetes.delete(crdPath('zap'));
  await cluster.settle(async () =>
    expect((await kubernetes.call('GET', crdPath('zap'))).status).toBe(404),
  );
  await cluster.syncOnce();
  const theirs = await kubernetes.post('/api/v1/namespaces/default/serviceaccounts', {
    metadata: { name: 'zap-manager' },
  });
  const { steps } = await cluster.finish(await cluster.start('install', { namespace: 'default' }));

  expect(steps[1].error).toContain('Others have installed ServiceAccount default/zap-manager.');
  expect(await kubernetes.get('/api/v1/namespaces/default/serviceaccounts/zap-manager')).toEqual(
    theirs,
  );
  expect(only(await cluster.objects(), /default/)).toEqual({});
});

test('an API is removed with its CRD only once the cluster itself has no objects', async () => {
  const cluster = await aClusterFor('nub');
  await cluster.carryOut('install', { version: '2.0.0' });
  const removal = { confirm: `remove nub from ${cluster.name}` };
  // The objects of a new CRD cannot be listed at once.
  await cluster.settle(async () => {
    await cluster.syncOnce();
    expect((await cluster.ask('remove', { dryRun: true })).status).toBe(200);
  });

  await createObject('nub', 'v1', 'default');
  const late = await cluster.finish(await cluster.start('remove', removal));
  expect(late.steps[0].error).toContain('would delete the objects of nubs.example.com (1)');
  expect((await cluster.ask('remove', removal)).body.code).toBe('objects_exist');

  await kubernetes.delete(`${objectsPath('nub', 'v1', 'default')}/mine`);
  await cluster.syncOnce();
  await cluster.carryOut('remove', removal);
  expect([await cluster.objects(), await cluster.installs()]).toEqual([{}, []]);
});

test('sync puts back what was deleted, renews a certificate, skips a missing kind, and changes no version', async () => {
  const rule = {
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'PrometheusRule',
    metadata: { name: 'alerts' },
  };
  const cluster = await aClusterFor('wib', { '3.0.0': ({ others }) => others.push(rule) });
  const { steps } = await cluster.carryOut('install', { namespace: 'wib-team' });
  expect(steps[1].note).toContain('PrometheusRule wib-team/alerts');
  const secretPath = '/api/v1/namespaces/tidegate-apis/secrets/wib-conversion-cert';
  const settingsPath = '/api/v1/namespaces/wib-team/configmaps/wib-settings-3.0.0';
  const old = await issue(
    { namespace: 'tidegate-apis', service: 'wib-conversion' },
    new Date(Date.now() - 300 * 86_400_000),
  );
  await kubernetes.patch(secretPath, { stringData: old });
  await kubernetes.delete(settingsPath);

  expect(await cluster.syncOnce()).toMatchObject({ code: 0 });

  const { data } = await kubernetes.get(secretPath);
  expect(atob(data['tls.crt'])).not.toBe(old['tls.crt']);
  expect(atob(data['ca.crt'])).toContain(old['ca.crt']);
  expect((await kubernetes.get(crdPath('wib'))).spec.conversion.webhook.clientConfig.caBundle).toBe(
    data['ca.crt'],
  );

  await kubernetes.patch(settingsPath, {
    metadata: { annotations: { 'tidegate/version': '4.0.0' } },
  });
  expect(await cluster.syncOnce()).toMatchObject({ code: 1 });
  expect((await cluster.get()).problems).toEqual([expect.stringContaining('is of version 4.0.0')]);
});

test('a manifest that Kubernetes cannot take fails its step at once', async () => {
  const misspell = ({ csv }) => (csv.spec.install.spec.deployments[0].spec.replica = 2);
  const recreate = ({ csv }) =>
    (csv.spec.install.spec.deployments[0].spec.strategy = { type: 'Recreate' });
  const cluster = await aClusterFor('odd', { '2.0.0': recreate, '3.0.0': misspell });
  await cluster.carryOut('install', { version: '1.0.0', namespace: 'odd-team' });
  // The API server has filled in a rolling update, which the next version cannot have.
  await cluster.carryOut('upgrade', { version: '2.0.0', namespace: 'odd-team' });
  await kubernetes.patch(`${crdPath('odd')}/status`, { status: { storedVersions: ['v1'] } });
  await cluster.syncOnce();

  const { steps } = await cluster.finish(await cluster.start('upgrade', { namespace: 'odd-team' }));

  expect(steps[1]).toMatchObject({
    outcome: 'failed',
    error: expect.stringContaining('.spec.replica'),
  });
});

test('a running sync follows an optional kind that comes and goes', async () => {
  const scaler = {
    apiVersion: 'autoscaling.k8s.io/v1',
    kind: 'VerticalPodAutoscaler',
    metadata: { name: 'auto' },
  };
  const cluster = await aClusterFor('vex', { '1.0.0': ({ others }) => others.push(scaler) });
  const crd = aCrd('verticalpodautoscaler', ['v1']);
  crd.metadata = {
    name: 'verticalpodautoscalers.autoscaling.k8s.io',
    annotations: { 'api-approved.kubernetes.io': 'unapproved' },
  };
  Object.assign(crd.spec, {
    group: 'autoscaling.k8s.io',
    names: { ...crd.spec.names, kind: scaler.kind },
  });
  const hasStatus = (status) => async () =>
    expect((await kubernetes.call('GET', `/apis/${scaler.apiVersion}`)).status).toBe(status);
  const job = cluster.startSync();
  const installIn = async (namespace) => {
    const plan = await cluster.start('install', { version: '1.0.0', namespace });
    await cluster.settle(async () =>
      expect((await plan.get()).state, job.stderr).toBe('completed'),
    );
    return (await plan.get()).steps.at(-1).note;
  };

  await kubernetes.post(CRDS, crd);
  await cluster.settle(hasStatus(200));
  expect(await installIn('vex-one')).toBeNull();

  await kubernetes.delete(`${CRDS}/${crd.metadata.name}`);
  await cluster.settle(hasStatus(404));
  expect(await installIn('vex-two')).toContain('VerticalPodAutoscaler');
});

test('a restored backup does not bring back a controller whose API version has gone since', async () => {
  const cluster = await aClusterFor('old');
  await cluster.carryOut('install', { version: '3.0.0', namespace: 'old-team' });
  await stack.sql(
    `INSERT INTO operator_installs (cluster, package, namespace, bundle, state)
     SELECT $1, package, 'default', id, 'installed' FROM operator_bundles
     WHERE package = 'old' AND kind = 'controller' AND version = '1.0.0'`,
    [cluster.name],
  );

  await cluster.syncOnce();

  expect((await cluster.get()).problems).toEqual([
    expect.stringContaining('olds.example.com/v1beta1'),
  ]);
  expect(only(await cluster.objects(), /default/)).toEqual({});
});
