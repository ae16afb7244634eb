import { describe, expect, test } from 'vitest';
import { writeBundle } from '../../src/domain/operator/bundle/bundle.js';
import { apiClient } from '../support/api.js';
import { aCluster } from '../support/operators/cluster.js';
import { addToCatalog, aFoo, halvesOf } from '../support/operators/foo.js';
import { useStack } from '../support/stack.js';

const stack = useStack();

const upload = (files) => stack.api.call('POST', '/operator-bundles', { files });
const apiFilesOf = (...foo) => writeBundle(halvesOf(aFoo(...foo))[0]);

describe('the catalog', () => {
  test('holds one bundle of a kind for a version, and lists the newest first', async () => {
    const name = 'listed';
    await addToCatalog(
      stack.api,
      aFoo('2.0.0', { name }),
      aFoo('10.0.0', { name, versions: ['v1'] }),
    );

    const again = await upload(apiFilesOf('2.0.0', { name, fields: ['other'] }));

    expect([again.status, again.body.code, again.body.identical]).toEqual([
      409,
      'bundle_exists',
      undefined,
    ]);
    const { items } = await stack.api.get(`/operator-bundles?package=${name}`);
    expect(items.map(({ kind, version }) => `${kind} ${version}`)).toEqual([
      'api 10.0.0',
      'controller 10.0.0',
      'api 2.0.0',
      'controller 2.0.0',
    ]);
  });

  test.each([
    ['that is not split', aFoo('1.0.0'), 'operators split'],
    ['that is empty', [], 'is missing'],
    [
      'with a path that leaves it',
      [...apiFilesOf('1.0.0'), { path: '../x', body: '' }],
      'leaves the bundle',
    ],
    [
      'that is malformed',
      [...apiFilesOf('1.0.0'), { path: 'manifests/x.yaml', body: 'a: [' }],
      'x.yaml: Line 1',
    ],
    [
      'that is too large',
      [...apiFilesOf('1.0.0'), { path: 'x', body: 'x'.repeat(4 * 2 ** 20) }],
      '3 MiB',
    ],
  ])('refuses a bundle %s', async (_what, files, cause) => {
    const { status, body } = await upload(files);

    expect([status, body.code, body.detail]).toEqual([
      422,
      'invalid_bundle',
      expect.stringContaining(cause),
    ]);
  });

  test('lets a bundle be mended while only a failed install has it', async () => {
    const name = 'mended';
    await addToCatalog(stack.api, aFoo('2.0.0', { name }));
    const replace = (version, foo) =>
      stack.api.call('POST', '/operator-bundles', {
        files: apiFilesOf(version, { name, ...foo }),
        replace: true,
      });
    const cluster = await aCluster(stack);
    const plan = await cluster.start('install', { package: name });
    const written = {
      name: 'mendeds.example.com',
      served: ['v1beta1', 'v1'],
      storedVersions: ['v1'],
      objects: 0,
    };
    await cluster.finish('failed', { crds: [written] });
    await plan.reaches('failed');

    expect((await replace('2.0.0', { versions: ['v1'] })).body.code).toBe('bundle_in_use');
    const { body } = await replace('2.0.0', { fields: ['other'] });

    await cluster.carryOut('install', { package: name });
    expect((await cluster.get()).installs).toMatchObject([{ bundle: body.id, state: 'installed' }]);
    expect((await replace('2.0.0', {})).body.code).toBe('bundle_in_use');
  });

  test('keeps a bundle while a cluster has it, a plan names it, or a plan could go back to it', async () => {
    const name = 'used';
    const bundles = await addToCatalog(stack.api, aFoo('2.0.0', { name }), aFoo('3.0.0', { name }));
    const deleteAll = async () => {
      const statuses = [];
      for (const { id } of bundles)
        statuses.push((await stack.api.call('DELETE', `/operator-bundles/${id}`)).status);
      return statuses;
    };
    const cluster = await aCluster(stack);
    await cluster.carryOut('install', { package: name, version: '2.0.0', namespace: 'team' });

    const plan = await cluster.start('upgrade', { package: name, namespace: 'team' });
    await cluster.finish();
    await cluster.next();
    expect(await deleteAll()).toEqual([409, 409, 409, 409]);

    await cluster.finish();
    await plan.reaches('completed');
    expect(await deleteAll()).toEqual([204, 204, 409, 409]);
  });
});

describe("a cluster's token", () => {
  test('is good for its own sync and nothing else, until it is renewed', async () => {
    const [cluster, other] = [await aCluster(stack), await aCluster(stack)];
    const statusOf = async (token, method, path) =>
      (
        await apiClient(stack.api.origin, token).call(
          method,
          path,
          method === 'GET' ? undefined : {},
        )
      ).status;
    const sync = `${cluster.path}/actions/sync`;

    expect(await statusOf(cluster.token, 'POST', sync)).toBe(200);
    expect(await statusOf(cluster.token, 'GET', cluster.path)).toBe(401);
    expect(await statusOf(other.token, 'POST', sync)).toBe(403);
    expect(await statusOf(stack.api.token, 'POST', sync)).toBe(401);

    const { token } = await stack.api.post(`${cluster.path}/actions/renew-token`);
    expect([
      await statusOf(cluster.token, 'POST', sync),
      await statusOf(token, 'POST', sync),
    ]).toEqual([401, 200]);
    const [{ dump }] = await stack.sql(`SELECT schema_to_xml('public', true, false, '') AS dump`);
    expect(dump + stack.logs() + JSON.stringify(await cluster.get())).not.toMatch(/tgc_\w{64}/);
  });

  test('does not let a second Kubernetes cluster report as the first', async () => {
    const cluster = await aCluster(stack);
    await cluster.report({ identity: 'production' });

    await expect(cluster.report({ identity: 'staging', crds: [] })).rejects.toThrow(
      'wrong_cluster',
    );
  });
});

test('sync is sent bundles only when its revision is behind, and a dry run records nothing', async () => {
  const [api] = await addToCatalog(stack.api, aFoo('1.0.0', { name: 'sent' }));
  const cluster = await aCluster(stack);
  await cluster.start('install', { package: 'sent', namespace: 'team' });

  expect((await cluster.report({ dryRun: true })).steps).toHaveLength(2);
  expect((await cluster.get()).reportedAt).toBeNull();

  await cluster.next();
  const { revision, bundles } = await cluster.report();
  expect(bundles).toMatchObject([{ id: api.id, files: apiFilesOf('1.0.0', { name: 'sent' }) }]);
  expect(await cluster.report({ revision })).toMatchObject({
    revision,
    bundles: [],
    steps: [{ bundle: api.id }],
  });
});

test('a cluster with installs is forgotten only by force', async () => {
  await addToCatalog(stack.api, aFoo('1.0.0', { name: 'left' }));
  const cluster = await aCluster(stack);
  await cluster.carryOut('install', { package: 'left' });

  expect((await stack.api.call('DELETE', cluster.path)).body.code).toBe('cluster_not_empty');
  await stack.api.delete(cluster.path, { force: true });

  await expect(cluster.report()).rejects.toThrow('401');
});
