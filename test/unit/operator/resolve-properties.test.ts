import fc from 'fast-check';
import semver from 'semver';
import { expect, test } from 'vitest';
import { aModelCluster } from '../../support/operators/model.js';

const RELEASES = ['1.0.0', '2.0.0', '3.0.0'];
// Each package mostly has its own CRD, and now and then another's too.
const PACKAGES = ['foo', 'bar'];
const CRDS = ['foo', 'bar', 'baz'].map((name) => `${name}s.example.com`);

const versions = fc.subarray(['v1beta1', 'v1', 'v2'], { minLength: 1 });
const sometimes = (arbitrary) =>
  fc.oneof(
    { arbitrary: fc.constant([]), weight: 3 },
    arbitrary.map((one) => [one]),
  );

function release(name, version) {
  const other = fc.constantFrom(...CRDS.filter((crd) => !crd.startsWith(name)));
  const parts = {
    own: versions,
    more: sometimes(fc.tuple(other, versions)),
    uses: sometimes(fc.record({ crd: other, version: fc.constantFrom('v1', 'v2') })),
    hasApi: fc.nat(5),
  };
  return fc.record(parts).map(({ own, more, uses, hasApi }) => {
    const provides = [[`${name}s.example.com`, own], ...more].map(([crd, served]) => ({
      crd,
      served,
      defined: served,
      storage: served.at(-1),
    }));
    const shared = { package: name, version, provides: [], manages: [], requires: [] };
    const stored = provides.map(({ crd, storage }) => ({ crd, version: storage }));
    const manages = provides.map(({ crd }) => crd);
    const controller = { ...shared, kind: 'controller', manages, requires: [...stored, ...uses] };
    return hasApi > 0 ? [{ ...shared, kind: 'api', provides }, controller] : [controller];
  });
}

const catalogs = fc
  .tuple(...PACKAGES.flatMap((name) => RELEASES.map((version) => release(name, version))))
  .map((releases) => releases.flat());

const requests = fc.record({
  action: fc.constantFrom('install', 'install', 'upgrade', 'remove', 'migrate', 'create', 'delete'),
  package: fc.constantFrom(...PACKAGES),
  version: fc.constantFrom(...RELEASES, undefined),
  namespace: fc.constantFrom('a', 'b', null),
});

function expectSound({ installs, crds }) {
  const held = new Set();
  for (const { namespace, manages, requires } of installs) {
    for (const { crd, version } of requires) {
      expect(crds.find(({ name }) => name === crd)?.served).toContain(version);
    }
    for (const crd of manages) {
      expect(held).not.toContain(`${namespace}/${crd}`);
      held.add(`${namespace}/${crd}`);
    }
  }
  for (const { served, storedVersions } of crds)
    expect(served).toEqual(expect.arrayContaining(storedVersions));
  const provided = installs.flatMap(({ provides }) => provides.map(({ crd }) => crd));
  expect(provided).toEqual([...new Set(provided)]);
}

function expectNothingLost(before, { crds }) {
  for (const earlier of before) {
    const now = crds.find(({ name }) => name === earlier.name);
    if (!now) expect(earlier.objects).toBe(0);
    else expect(semver.gte(now.installedBy.version, earlier.installedBy.version)).toBe(true);
    expect(now?.installedBy.package ?? earlier.installedBy.package).toBe(
      earlier.installedBy.package,
    );
  }
}

test('no step of any accepted plan leaves a controller without its API, or two on one API in a namespace', () => {
  const seen = new Set();
  const sequences = fc.array(requests, { minLength: 20, maxLength: 50 });

  fc.assert(
    fc.property(catalogs, sequences, (catalog, sequence) => {
      const cluster = aModelCluster(catalog, (then, { action, kind }) => {
        seen.add(`${action} ${kind}`);
        expectSound(then);
      });
      for (const { action, ...request } of sequence) {
        const before = structuredClone(cluster.crds);
        if (action === 'migrate') cluster.migrate();
        else if (action === 'create') cluster.crds.forEach((crd) => (crd.objects = 1));
        else if (action === 'delete') cluster.crds.forEach((crd) => (crd.objects = 0));
        else seen.add(cluster.ask(action, request).code);
        expectNothingLost(before, cluster);
      }
    }),
    { seed: 20_270_104, numRuns: 500 },
  );

  // Or the property could hold because nothing is ever accepted.
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...['install', 'upgrade', 'remove'].flatMap((action) => [
        `${action} api`,
        `${action} controller`,
      ]),
      ...['api_unavailable', 'api_downgrade', 'version_required', 'version_stored'],
      ...['controller_overlap', 'crd_conflict', 'objects_exist'],
    ]),
  );
});
