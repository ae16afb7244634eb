import { beforeAll, describe, expect, test } from 'vitest';
import { anEventStream } from '../support/events.js';
import { aCluster, fooCrd } from '../support/operators/cluster.js';
import { addToCatalog, aFoo } from '../support/operators/foo.js';
import { held } from '../support/proposals.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = useStack();

beforeAll(() =>
  addToCatalog(stack.api, aFoo('1.0.0'), aFoo('2.0.0'), aFoo('3.0.0', { fields: [] })),
);

const TWO = { version: '2.0.0', namespace: 'two' };
const THREE = { version: '3.0.0', namespace: 'three' };

const outcomesOf = ({ steps }) => steps.map(({ outcome }) => outcome);

async function aClusterWith(request, settings) {
  const cluster = await aCluster(stack);
  await cluster.carryOut('install', request);
  if (settings) await stack.api.patch(cluster.path, settings);
  return cluster;
}

describe('a plan', () => {
  test("runs its steps in turn, each on sync's report, and leaves evidence", async () => {
    const cluster = await aCluster(stack);
    const stream = await anEventStream(stack.api);
    const steps = [
      { action: 'install', kind: 'api', package: 'foo', version: '2.0.0', namespace: null },
      { action: 'install', kind: 'controller', package: 'foo', ...TWO },
    ];
    const preview = await cluster.ask('install', { ...TWO, dryRun: true });
    expect([preview.status, preview.body.steps, preview.body.proposal]).toEqual([
      200,
      steps,
      undefined,
    ]);

    const plan = await cluster.start('install', TWO);
    expect(await cluster.next()).toMatchObject(steps[0]);
    expect(await cluster.installs()).toEqual(['api 2.0.0 installing']);
    await cluster.finish();
    expect(await cluster.finish()).toMatchObject(steps[1]);

    await plan.reaches('completed');
    await stream.hears('cluster', cluster.name);
    expect(await cluster.installs()).toEqual(['api 2.0.0', 'two 2.0.0']);
    const { audit } = await stack.api.get(`${plan.path}/evidence`);
    expect(audit.map(({ action }) => action)).toEqual([
      'proposal.create',
      'proposal.started',
      'operator.install',
      'operator.install',
      'proposal.completed',
    ]);
  });

  test('that is refused names its blocker, and stores nothing', async () => {
    const cluster = await aClusterWith({ version: '1.0.0', namespace: 'one' });

    const { status, body } = await cluster.ask('install', THREE);

    expect([status, body.code, body.blockers]).toEqual([
      409,
      'version_required',
      [{ package: 'foo', namespace: 'one', crd: 'foos.example.com', version: 'v1beta1' }],
    ]);
    expect((await stack.api.get(`/proposals?cluster=${cluster.name}`)).total).toBe(1);
  });

  test('warns of fields that a controller would lose, from either side', async () => {
    for (const [present, request] of [
      [THREE, TWO],
      [TWO, { version: '3.0.0' }],
    ]) {
      const cluster = await aClusterWith(present);

      expect((await cluster.ask('install', { ...request, dryRun: true })).body.warnings).toEqual([
        {
          code: 'fields_removed',
          message: expect.stringContaining('2.0.0 in two was built for: .spec.size.'),
        },
      ]);
    }
  });

  test('is the only one in its cluster, however many are asked for at once', async () => {
    const cluster = await aCluster(stack);

    const asked = ['a', 'b', 'c', 'd'].map((namespace) => cluster.ask('install', { namespace }));

    const answers = (await Promise.all(asked)).map(({ status, body }) => body.code ?? status);
    expect(answers.sort()).toEqual([202, 'cluster_busy', 'cluster_busy', 'cluster_busy']);
    expect((await stack.api.call('DELETE', cluster.path, { force: true })).body.code).toBe(
      'cluster_busy',
    );
  });

  test('removes an API only on the phrase', async () => {
    const cluster = await aClusterWith({ version: '3.0.0' });

    const { body } = await cluster.ask('remove', { confirm: 'yes' });
    expect(body).toMatchObject({
      code: 'confirmation_required',
      phrase: `remove foo from ${cluster.name}`,
    });

    await cluster.carryOut('remove', { confirm: body.phrase });
    expect(await cluster.installs()).toEqual([]);
  });

  test('goes on after the worker and the api are killed in the middle of a step', async () => {
    const cluster = await aCluster(stack);
    const plan = await cluster.start('install', THREE);
    const step = await cluster.next();

    await stack.server('api').kill();
    await stack.server('api').start();

    expect(await cluster.finish()).toEqual(step);
    await cluster.finish();
    await plan.reaches('completed');
  });
});

describe('compensation', () => {
  test('undoes a failed controller, and keeps the API before it', async () => {
    const cluster = await aCluster(stack);
    const plan = await cluster.start('install', THREE);
    await cluster.finish();

    await cluster.finish('failed', { error: 'secret-in-a-manifest' });

    expect(await cluster.finish()).toMatchObject({
      action: 'remove',
      namespace: 'three',
      isUndo: true,
    });
    const ended = await plan.reaches('failed');
    expect(ended.steps).toMatchObject([
      { outcome: 'kept' },
      { outcome: 'failed', error: 'secret-in-a-manifest' },
    ]);
    expect(await cluster.installs()).toEqual(['api 3.0.0']);
    expect(JSON.stringify(await stack.api.get('/audit?limit=1000')) + stack.logs()).not.toContain(
      'secret-in',
    );
  });

  test.each([
    ['upgrade', { version: '2.0.0' }, 'upgrade'],
    ['remove', {}, 'install'],
  ])('puts the controller back after a failed %s', async (action, request, undo) => {
    const cluster = await aClusterWith(THREE);
    const plan = await cluster.start(action, { ...request, namespace: 'three' });

    await cluster.finish('failed');

    expect(await cluster.finish()).toMatchObject({ action: undo, ...THREE });
    await plan.reaches('failed');
    expect(await cluster.installs()).toEqual(['api 3.0.0', 'three 3.0.0']);
  });

  test('takes an API back whose CRDs were not written', async () => {
    const cluster = await aClusterWith({ version: '2.0.0' });
    const plan = await cluster.start('upgrade', {});

    await cluster.finish('failed', { crds: [fooCrd('2.0.0', ['v1beta1', 'v1'])] });

    expect(await cluster.finish()).toMatchObject({ kind: 'api', version: '2.0.0', isUndo: true });
    await plan.reaches('failed');
    expect(await cluster.installs()).toEqual(['api 2.0.0']);
  });

  test.each(['the step', 'its undoing'])(
    'keeps a failed API whose CRDs show as written after %s',
    async (when) => {
      const cluster = await aClusterWith({ version: '2.0.0' });
      const plan = await cluster.start('upgrade', {});

      if (when !== 'the step') await cluster.finish('failed');
      await cluster.finish('failed', { crds: [fooCrd('3.0.0', ['v1', 'v2'])] });

      expect(outcomesOf(await plan.reaches('failed'))).toEqual(['kept']);
      expect(await cluster.installs()).toEqual(['api 3.0.0 failed']);
      await cluster.carryOut('install', THREE);
      expect(await cluster.installs()).toEqual(['api 3.0.0', 'three 3.0.0']);
    },
  );

  test('has nothing to undo if no sync came in time', async () => {
    const cluster = await aCluster(stack);
    const plan = await cluster.start('install', { ...THREE, timeout: '1ms' });

    const ended = await plan.reaches('failed');

    expect(ended.steps).toMatchObject([
      { error: expect.stringContaining('No sync fetched it') },
      { outcome: 'not_started' },
    ]);
    expect([await cluster.installs(), (await cluster.report()).steps]).toEqual([[], []]);
  });

  test('counts a controller as present until sync says that it is gone', async () => {
    const cluster = await aClusterWith({ version: '3.0.0' });
    const plan = await cluster.start('install', THREE);
    const step = await cluster.next();

    await timeOut(plan, 'false');
    await plan.reaches('compensating');
    await cluster.report({ steps: [{ id: step.id, outcome: 'completed' }] });
    await timeOut(plan, 'true');

    const ended = await plan.reaches('failed');
    expect([outcomesOf(ended), ended.advice]).toEqual([
      ['rollback_failed'],
      expect.stringContaining('again'),
    ]);
    expect(await cluster.installs()).toEqual(['api 3.0.0', 'three 3.0.0 failed']);
    expect((await cluster.ask('remove', {})).body.code).toBe('version_required');
    await cluster.carryOut('remove', { namespace: 'three' });
  });

  test('does not try a failed API again because its removal was refused', async () => {
    const cluster = await aCluster(stack);
    const install = await cluster.start('install', {});
    await cluster.finish('failed', { crds: [fooCrd('3.0.0', ['v1', 'v2'])] });
    await install.reaches('failed');

    const removal = await cluster.start('remove', { confirm: `remove foo from ${cluster.name}` });
    await cluster.finish('failed');

    await removal.reaches('failed');
    expect(await cluster.installs()).toEqual(['api 3.0.0 failed']);
  });

  test('follows a cancel too', async () => {
    const cluster = await aClusterWith({ version: '3.0.0' });
    const plan = await cluster.start('install', THREE);
    await cluster.next();

    await plan.cancel();

    expect(await cluster.finish()).toMatchObject({ action: 'remove', isUndo: true });
    expect(outcomesOf(await plan.reaches('cancelled'))).toEqual(['restored']);
    expect(await cluster.installs()).toEqual(['api 3.0.0']);
  });
});

describe('authority and review', () => {
  test('an operator changes controllers, but no API, not even as a dependency', async () => {
    const cluster = await aClusterWith({ version: '2.0.0' });
    const operator = await stack.user('operator');

    expect((await cluster.ask('upgrade', {}, operator)).status).toBe(403);
    expect((await cluster.ask('install', THREE, operator)).body.detail).toContain(
      'first upgrade to API foo 3.0.0',
    );
    expect((await cluster.ask('install', TWO, operator)).status).toBe(202);
  });

  test('nothing reaches sync until another user with the same authority approves', async () => {
    const cluster = await aCluster(stack, { approval: true });
    const plan = await cluster.start('install', THREE);
    expect(await cluster.report()).toMatchObject({ steps: [], isBusy: false });

    expect((await plan.tryApproveAs(stack.api)).body.code).toBe('self_approval');
    expect((await plan.tryApproveAs(await stack.user('operator'))).status).toBe(403);
    await plan.approveAs(await stack.user('admin'));

    expect(await cluster.next()).toMatchObject({ kind: 'api' });
  });

  test('a waiting plan is stale once another has changed the installs', async () => {
    const cluster = await aClusterWith({ version: '3.0.0' }, { approval: true });
    const reviewer = await stack.user('admin');
    const controller = await cluster.start('install', THREE);
    const removal = await cluster.start('remove', { confirm: `remove foo from ${cluster.name}` });

    await controller.approveAs(reviewer);
    expect((await removal.tryApproveAs(reviewer)).status).toBe(409);
    await cluster.finish();
    await controller.reaches('completed');

    expect((await removal.tryApproveAs(reviewer)).body.code).toBe('stale_proposal');
  });

  test('a waiting plan is stale once the stored versions change, but not by other reports', async () => {
    const cluster = await aClusterWith({ version: '2.0.0' }, { approval: true });
    const reviewer = await stack.user('admin');
    const first = await cluster.start('upgrade', {});
    const crd = fooCrd('2.0.0', ['v1beta1', 'v1'], { objects: 7 });

    await cluster.report({ crds: [{ ...crd, storedVersions: ['v1beta1', 'v1'] }] });
    expect((await first.tryApproveAs(reviewer)).body.detail).toContain('stored versions');

    // Only now, since a worker could have ended it as stale meanwhile.
    await cluster.report({ crds: [{ ...crd, objects: 0 }] });
    const second = await cluster.start('upgrade', {});
    await cluster.report({
      crds: [crd, { name: 'bars.example.org', served: [], storedVersions: [], objects: null }],
    });
    expect((await second.tryApproveAs(reviewer)).status).toBe(200);
  });

  test('turning approval off takes an approval', async () => {
    const cluster = await aCluster(stack, { approval: true });

    const change = await held(stack.api, 'PATCH', cluster.path, { approval: false });
    expect((await cluster.get()).approval).toBe(true);

    await change.approveAs(await stack.user('admin'));
    expect((await cluster.get()).approval).toBe(false);
  });
});

/** Moves back the start of what the plan's first step awaits, once that is the step or its undoing. */
function timeOut({ id }, isUndo) {
  const sql = `UPDATE proposals SET progress = jsonb_set(progress, '{0,awaited,since}', '"2000-01-01T00:00:00Z"')
    WHERE id = $1 AND progress #>> '{0,awaited,isUndo}' = $2 RETURNING id`;
  return until(async () => (await stack.sql(sql, [id, isUndo])).length > 0);
}
