import { describe, expect, test } from 'vitest';
import { hasWrittenCrds } from '../../../src/domain/operator/plan/undo.js';
import { aCrd, aFoo, catalogOf, entangle } from '../../support/operators/foo.js';
import { aModelCluster } from '../../support/operators/model.js';

const FOOS = 'foos.example.com';
const FOO = catalogOf(aFoo('1.0.0'), aFoo('2.0.0'), aFoo('3.0.0'));

const GONE = {
  code: 'api_unavailable',
  blockers: [{ package: 'foo', crd: FOOS, version: 'v1beta1' }],
};
const STORED = {
  code: 'version_stored',
  blockers: [{ package: 'foo', crd: FOOS, version: 'v1beta1' }],
};
const REQUIRED = {
  code: 'version_required',
  blockers: [{ package: 'foo', namespace: 'one', crd: FOOS, version: 'v1beta1' }],
};
const NAMESPACES = { '1.0.0': 'one', '2.0.0': 'two', '3.0.0': 'three' };

function clusterWith(...versions) {
  const cluster = aModelCluster(FOO);
  for (const version of versions)
    expect(cluster.install(version, NAMESPACES[version])).toBeInstanceOf(Array);
  return cluster;
}

describe('Foo 1.0.0, 2.0.0 and 3.0.0, each in a namespace of its own', () => {
  const first = (version) => [
    `install api ${version}`,
    `install ${NAMESPACES[version]} ${version}`,
  ];
  const withApi = (version) => [
    `upgrade api ${version}`,
    `install ${NAMESPACES[version]} ${version}`,
  ];
  const alone = (version) => [`install ${NAMESPACES[version]} ${version}`];

  test.each([
    ['1.0.0 2.0.0 3.0.0', [first('1.0.0'), withApi('2.0.0'), REQUIRED], '2.0.0'],
    ['1.0.0 3.0.0 2.0.0', [first('1.0.0'), REQUIRED, withApi('2.0.0')], '2.0.0'],
    ['2.0.0 1.0.0 3.0.0', [first('2.0.0'), alone('1.0.0'), REQUIRED], '2.0.0'],
    ['2.0.0 3.0.0 1.0.0', [first('2.0.0'), withApi('3.0.0'), GONE], '3.0.0'],
    ['3.0.0 1.0.0 2.0.0', [first('3.0.0'), GONE, alone('2.0.0')], '3.0.0'],
    ['3.0.0 2.0.0 1.0.0', [first('3.0.0'), alone('2.0.0'), GONE], '3.0.0'],
  ])('installed in the order %s', (order, answers, api) => {
    const cluster = aModelCluster(FOO);

    expect(
      order.split(' ').map((version) => cluster.install(version, NAMESPACES[version])),
    ).toEqual(answers);
    expect(cluster.api()).toBe(api);
  });

  test('2.0.0 after 3.0.0 leaves the CRD and the webhook of 3.0.0', () => {
    const cluster = clusterWith('3.0.0');
    const before = structuredClone(cluster.crds);

    cluster.install('2.0.0', 'two');

    expect(cluster.crds).toEqual(before);
    expect(cluster.installs.at(-1).requires).toEqual([{ crd: FOOS, version: 'v1' }]);
  });

  test.each([
    [
      ['3.0.0', '2.0.0'],
      ['three', 'two'],
    ],
    [
      ['3.0.0', '2.0.0'],
      ['two', 'three'],
    ],
    [
      ['2.0.0', '3.0.0'],
      ['three', 'two'],
    ],
    [
      ['2.0.0', '3.0.0'],
      ['two', 'three'],
    ],
  ])('after %j, removing %j neither removes the CRD nor takes it back', (versions, removals) => {
    const cluster = clusterWith(...versions);
    const before = structuredClone(cluster.crds);

    for (const namespace of removals) {
      expect(cluster.remove(namespace)).toEqual([expect.stringContaining(`remove ${namespace}`)]);
      expect([cluster.api(), cluster.crds]).toEqual(['3.0.0', before]);
    }
  });

  test('3.0.0 waits for 1.0.0 to go, and then for its objects to be migrated', () => {
    const cluster = clusterWith('1.0.0', '2.0.0');
    expect(cluster.ask('upgrade', { version: '3.0.0' })).toEqual(REQUIRED);

    cluster.remove('one');
    expect(cluster.install('3.0.0', 'three')).toEqual(STORED);

    cluster.migrate();
    expect(cluster.install('3.0.0', 'three')).toEqual(withApi('3.0.0'));
  });

  test('1.0.0 cannot skip 2.0.0, since it would lose its API before it is replaced', () => {
    const cluster = clusterWith('1.0.0');

    expect(cluster.ask('upgrade', { namespace: 'one' })).toEqual(REQUIRED);
    expect(cluster.ask('upgrade', { namespace: 'one', version: '2.0.0' })).toEqual([
      'upgrade api 2.0.0',
      'upgrade one 2.0.0',
    ]);
  });
});

describe('an API', () => {
  test.each(['install', 'upgrade'])('never goes back by %s, though a controller may', (action) => {
    const cluster = clusterWith('3.0.0');

    expect(cluster.ask(action, { version: '2.0.0' })).toEqual({
      code: 'api_downgrade',
      blockers: [{ package: 'foo', version: '3.0.0' }],
    });
    expect(cluster.ask('upgrade', { version: '2.0.0', namespace: 'three' })).toEqual([
      'upgrade three 2.0.0',
    ]);
  });

  test('keeps the version that it stores, even before any report', () => {
    const cluster = aModelCluster(FOO);
    cluster.install('1.0.0', null);
    cluster.crds = [];

    expect(cluster.ask('upgrade', { version: '3.0.0' })).toEqual(STORED);
  });

  test('may stop serving a stored version that it still defines', () => {
    const unserve = ({ crds }) => (crds[0].spec.versions[0].served = false);
    const cluster = aModelCluster(catalogOf(aFoo('1.0.0'), aFoo('2.0.0', { edit: unserve })));
    cluster.install('1.0.0', null);

    expect(cluster.ask('upgrade', {})).toEqual(['upgrade api 2.0.0']);
  });

  test('goes only once no controller and no object is left', () => {
    const cluster = clusterWith('1.0.0');
    expect(cluster.remove(null)).toEqual(REQUIRED);
    cluster.remove('one');

    for (const objects of [1, null]) {
      cluster.crds[0].objects = objects;
      expect(cluster.remove(null)).toEqual({
        code: 'objects_exist',
        blockers: [{ package: 'foo', crd: FOOS }],
      });
    }
    cluster.crds[0].objects = 0;
    expect(cluster.remove(null)).toEqual(['remove api 1.0.0']);
  });

  test('drops a whole CRD only if that has no objects', () => {
    const withBars = ({ crds }) => crds.push(aCrd('bar', ['v1']));
    const cluster = aModelCluster(catalogOf(aFoo('2.0.0', { edit: withBars }), aFoo('3.0.0')));
    cluster.install('2.0.0', null);
    const bars = cluster.crds.find(({ name }) => name.startsWith('bars'));

    bars.objects = 2;
    expect(cluster.ask('upgrade', {})).toMatchObject({
      code: 'version_stored',
      blockers: [{ crd: bars.name }],
    });
    bars.objects = 0;
    expect(cluster.ask('upgrade', {})).toEqual(['upgrade api 3.0.0']);
  });

  test('whose CRD turns out to be of others is neither kept nor in the way of its removal', () => {
    const cluster = aModelCluster(FOO);
    cluster.install('2.0.0', null);
    Object.assign(cluster.crds[0], { installedBy: null, objects: null });

    expect(hasWrittenCrds(cluster.installs[0], undefined, cluster.crds)).toBe(false);
    expect(cluster.ask('upgrade', {}).code).toBe('crd_conflict');
    expect(cluster.remove(null)).toEqual(['remove api 2.0.0']);
  });

  test('takes over no CRD that others have installed', () => {
    const cluster = aModelCluster(FOO);
    cluster.crds = [{ name: FOOS, served: ['v1'], storedVersions: ['v1'], objects: null }];

    expect(cluster.install('2.0.0', 'two')).toEqual({
      code: 'crd_conflict',
      blockers: [{ crd: FOOS }],
    });
  });

  test('that failed is applied again before a controller relies on it', () => {
    const cluster = clusterWith('3.0.0');
    cluster.installs[0].state = 'failed';

    expect(cluster.install('2.0.0', 'two')).toEqual(['install api 3.0.0', 'install two 2.0.0']);
  });
});

describe('a controller', () => {
  const rival = aFoo('1.0.0', {
    name: 'rival',
    edit: ({ csv, crds }) => {
      crds[0] = aCrd('foo', ['v1beta1']);
      csv.spec.customresourcedefinitions.owned[0].name = FOOS;
    },
  });
  const user = aFoo('1.0.0', {
    name: 'bar',
    edit: ({ csv }) => {
      csv.spec.customresourcedefinitions.required = [{ name: FOOS, version: 'v1' }];
    },
  });

  test.each(['foo', 'rival'])('of %s cannot share a CRD with another in one namespace', (name) => {
    const cluster = aModelCluster([...FOO, ...catalogOf(rival)]);
    cluster.install('2.0.0', 'shared');

    expect(
      cluster.ask('install', { package: name, version: '1.0.0', namespace: 'shared' }),
    ).toEqual({
      code: 'controller_overlap',
      blockers: [{ package: 'foo', namespace: 'shared', crd: FOOS }],
    });
  });

  test("cannot bring another package's CRD into the cluster a second time", () => {
    const cluster = aModelCluster([...FOO, ...catalogOf(rival)]);
    cluster.install('2.0.0', 'two');

    expect(cluster.ask('install', { package: 'rival', namespace: 'other' })).toEqual({
      code: 'crd_conflict',
      blockers: [{ package: 'foo', crd: FOOS }],
    });
  });

  test('gets an API that is no older than itself, though the present one serves its version', () => {
    const cluster = aModelCluster([
      ...FOO,
      ...catalogOf(aFoo('2.1.0', { versions: ['v1beta1', 'v1'] })),
    ]);
    cluster.install('2.0.0', 'two');

    expect(cluster.install('2.1.0', 'next')).toEqual(['upgrade api 2.1.0', 'install next 2.1.0']);
  });

  test("whose conversion is entangled takes a later release's API", () => {
    const entangled = aFoo('2.0.0', { edit: entangle });

    expect(aModelCluster(catalogOf(entangled)).install('2.0.0', 'two').code).toBe(
      'api_unavailable',
    );
    expect(aModelCluster(catalogOf(entangled, aFoo('3.0.0'))).install('2.0.0', 'two')).toEqual([
      'install api 3.0.0',
      'install two 2.0.0',
    ]);
  });

  test("brings the other package's API that it requires, and then holds it", () => {
    const cluster = aModelCluster([...FOO, ...catalogOf(user)]);

    expect(cluster.ask('install', { package: 'bar', namespace: 'team' })).toEqual([
      'install api 1.0.0',
      'install api 2.0.0',
      'install team 1.0.0',
    ]);
    expect(cluster.remove(null)).toMatchObject({
      code: 'version_required',
      blockers: [{ package: 'bar' }],
    });
  });

  test('may use a CRD of another installer that it does not manage', () => {
    const cluster = aModelCluster(catalogOf(user));
    const request = { package: 'bar', namespace: 'team' };
    expect(cluster.ask('install', request).code).toBe('api_unavailable');

    cluster.crds = [{ name: FOOS, served: ['v1'], storedVersions: ['v1'], objects: null }];
    expect(cluster.ask('install', request)).toEqual(['install api 1.0.0', 'install team 1.0.0']);
  });

  test('is by default the newest that is no prerelease, but never an older one', () => {
    const cluster = aModelCluster([...FOO, ...catalogOf(aFoo('4.0.0-rc.1', { versions: ['v2'] }))]);

    expect(cluster.install(undefined, 'team').at(-1)).toBe('install team 3.0.0');
    cluster.ask('upgrade', { namespace: 'team', version: '4.0.0-rc.1' });
    expect(cluster.ask('upgrade', { namespace: 'team' }).code).toBe('already_installed');
  });

  test.each([
    ['install', { namespace: 'tidegate-apis' }, 'namespace_reserved'],
    ['install', { namespace: 'kube-system' }, 'namespace_reserved'],
    ['install', { namespace: 'other', version: '9.0.0' }, 'not_found'],
    ['upgrade', { namespace: 'other' }, 'not_found'],
    ['remove', { namespace: 'other' }, 'not_found'],
    ['upgrade', { namespace: 'three' }, 'already_installed'],
    ['remove', { namespace: 'three', version: '2.0.0' }, 'version_mismatch'],
  ])('refuses to %s %j', (action, request, code) => {
    expect(clusterWith('3.0.0').ask(action, request).code).toBe(code);
  });
});
