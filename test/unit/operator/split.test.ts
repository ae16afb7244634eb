import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readBundle, summarize, writeBundle } from '../../../src/domain/operator/bundle/bundle.js';
import { readDocuments, writeDocument } from '../../../src/domain/operator/bundle/documents.js';
import { missingFields } from '../../../src/domain/operator/bundle/fields.js';
import { splitBundle } from '../../../src/domain/operator/split/split.js';
import { aCrd, aDeployment, aFoo, entangle, halvesOf } from '../../support/operators/foo.js';

const FOOS = 'foos.example.com';

const deploymentsOf = (half) => half.csv.spec.install.spec.deployments;
const namesOf = (half) => deploymentsOf(half).map(({ name }) => name);
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
const edited = (edit) => aFoo('2.0.0', { edit });
const withFile = (path, body) => [
  ...aFoo('1.0.0').filter((file) => file.path !== path),
  { path, body },
];

describe('a split', () => {
  test('gives the API the CRDs and their webhook, and the controller the rest', () => {
    const { api, controller, warnings } = splitBundle(aFoo('2.0.0'));

    expect(summarize(api)).toMatchObject({
      provides: [{ crd: FOOS, served: ['v1beta1', 'v1'], storage: 'v1' }],
      conversion: 'dedicated',
    });
    // Its admission rule names v9, which nothing serves.
    expect(summarize(controller)).toMatchObject({
      provides: [],
      manages: [FOOS],
      requires: [{ crd: FOOS, version: 'v1' }],
    });
    expect([namesOf(api), namesOf(controller), warnings]).toEqual([
      ['foo-webhook'],
      ['foo-manager'],
      [],
    ]);
    expect(JSON.stringify(writeBundle(api))).not.toContain('cert-manager');
  });

  test.each(['1.0.0', '2.0.0'])('of %s reads back as it was written', (version) => {
    for (const half of halvesOf(aFoo(version))) expect(readBundle(writeBundle(half))).toEqual(half);
  });

  test('leaves a webhook Deployment with the controller too, if it also admits', () => {
    const admits = ({ csv }) => (csv.spec.webhookdefinitions[1].deploymentName = 'foo-webhook');

    expect(namesOf(splitBundle(edited(admits)).controller)).toEqual(['foo-manager', 'foo-webhook']);
  });

  test.each([
    ['the only one', entangle],
    [
      'one of two',
      (parts) => {
        entangle(parts);
        parts.csv.spec.install.spec.deployments.push(aDeployment('foo-console', '2.0.0'));
      },
    ],
  ])('has no API if the Deployment that converts is a controller, and %s', (_what, edit) => {
    const split = splitBundle(edited(edit));

    expect([split.api, codesOf(split)]).toEqual([null, ['conversion_entangled']]);
    expect(summarize(split.controller).requires).toEqual([{ crd: FOOS, version: 'v1' }]);
  });

  test('extracts conversion with the given arguments, and without sidecars', () => {
    const files = edited((parts) => {
      entangle(parts);
      deploymentsOf(parts)[0].spec.template.spec.containers.unshift({ name: 'proxy' });
    });

    const { api, controller } = splitBundle(files, { conversionArgs: ['--only-webhooks'] });

    expect(api.traits.conversion).toBe('extracted');
    expect(deploymentsOf(api)[0].spec.template.spec.containers).toMatchObject([
      { args: ['--only-webhooks'] },
    ]);
    expect(deploymentsOf(controller)[0].spec.template.spec.containers[1].args).toEqual([
      '--leader-elect',
    ]);
  });

  test('finds a webhook that only the CRD declares, by its Service', () => {
    const files = edited(({ csv, crds, others }) => {
      csv.spec.webhookdefinitions.shift();
      const clientConfig = { service: { name: 'hook', path: '/c' } };
      crds[0].spec.conversion = { strategy: 'Webhook', webhook: { clientConfig } };
      const spec = { selector: { app: 'foo-webhook' }, ports: [{ port: 443, targetPort: 9000 }] };
      others.push({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'hook' }, spec });
    });

    const { api, controller } = splitBundle(files);

    expect(api.csv.spec.webhookdefinitions).toMatchObject([
      { targetPort: 9000, webhookPath: '/c' },
    ]);
    expect(controller.others.map(({ kind }) => kind)).toEqual(['ConfigMap']);
  });

  test('takes a Deployment that elects a leader for a controller, whatever its name', () => {
    const elects = (parts) =>
      (deploymentsOf(parts)[1].spec.template.spec.containers[0].args = ['--leader-elect']);

    expect(codesOf(splitBundle(edited(elects)))).toEqual(['conversion_entangled']);
  });

  test('forgives what scaffolding leaves behind', () => {
    const edit = (parts) => {
      parts.csv.metadata.annotations = { description: null, certified: false };
      parts.crds[0].spec.conversion = { strategy: 'Webhook' };
      deploymentsOf(parts)[0].spec.template.spec.containers[0].env = [
        { name: 'A', value: '1' },
        { name: 'A', value: '2' },
      ];
    };

    const [api, controller] = halvesOf(aFoo('1.0.0', { edit })).map((half) =>
      readBundle(writeBundle(half)),
    );

    expect(api.crds[0].spec.conversion).toBeUndefined();
    expect(deploymentsOf(controller)[0].spec.template.spec.containers[0].env).toEqual([
      { name: 'A', value: '2' },
    ]);
  });

  test('adds what the controller is said to require', () => {
    const requires = [{ crd: 'bars.example.com', version: 'v1' }];

    expect(summarize(splitBundle(aFoo('2.0.0'), { requires }).controller).requires).toEqual([
      { crd: FOOS, version: 'v1' },
      ...requires,
    ]);
    expect(() => splitBundle(aFoo('2.0.0'), { requires: [{ crd: FOOS, version: 'v7' }] })).toThrow(
      'does not serve',
    );
  });

  test.each([
    [
      'scope_assumed',
      ({ csv }) => (csv.spec.installModes = [{ type: 'AllNamespaces', supported: true }]),
    ],
    ['cluster_scoped_crd', ({ crds }) => (crds[0].spec.scope = 'Cluster')],
    [
      'permissions_narrowed',
      ({ csv }) => csv.spec.install.spec.clusterPermissions[0].rules[1].resources.push('nodes'),
    ],
    [
      'kind_unsupported',
      ({ others }) => others.push({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } }),
    ],
  ])('warns of %s', (code, edit) => {
    expect(codesOf(splitBundle(edited(edit)))).toEqual([code]);
  });
});

describe('a bundle is refused', () => {
  const bomb = [
    'a0: &a0 [x, x, x, x]',
    ...[1, 2, 3, 4, 5, 6].map((n) => `a${n}: &a${n} [${`*a${n - 1}, `.repeat(9)}x]`),
  ];
  const many = Array.from({ length: 500 }, (_, index) => ({
    path: `manifests/x${index}.yaml`,
    body: '',
  }));
  const large = [1, 2, 3].map((index) => ({
    path: `manifests/x${index}.yaml`,
    body: '#'.repeat(3 * 2 ** 20),
  }));
  const heading = aFoo('1.0.0')[0].body;

  test.each([
    [
      'without annotations',
      aFoo('1.0.0').slice(1),
      'metadata/annotations.yaml: This file is missing.',
    ],
    ['that is split already', writeBundle(halvesOf(aFoo('1.0.0'))[0]), 'Its media type is api+v1.'],
    [
      'without a ClusterServiceVersion',
      withFile('manifests/0.yaml', ''),
      'holds 0 ClusterServiceVersions',
    ],
    [
      'with broken YAML',
      withFile('manifests/x.yaml', '# one\n---\na: 1\n\tb: 2'),
      'manifests/x.yaml: Line 4 ',
    ],
    ['with a list for a manifest', withFile('manifests/x.yaml', '- a'), 'expected object'],
    ['with an alias bomb', withFile('manifests/x.yaml', bomb.join('\n')), 'alias expansion limit'],
    ['nested without end', withFile('manifests/x.yaml', '['.repeat(5000)), 'depth limit of 100'],
    [
      'with a large file',
      withFile('manifests/x.yaml', '#'.repeat(3 * 2 ** 20 + 1)),
      'limit of 3 MiB',
    ],
    ['that is large', [...aFoo('1.0.0'), ...large], 'limit of 8 MiB'],
    ['with too many files', [...aFoo('1.0.0'), ...many], 'limit of 500 files'],
    ['with a path twice', [...aFoo('1.0.0'), aFoo('1.0.0')[1]], 'given twice'],
    [
      'whose manifests are elsewhere',
      withFile(
        'metadata/annotations.yaml',
        `${heading}  operators.operatorframework.io.bundle.manifests.v1: ../other/`,
      ),
      'leaves the bundle',
    ],
    [
      'with a version that is not semantic',
      aFoo('latest', { versions: ['v1'] }),
      'spec.version: Write a semantic',
    ],
    [
      'with a name that is a path',
      edited(({ others }) => (others[0].metadata.name = '../x')),
      'not a name',
    ],
    [
      'with two storage versions',
      edited(({ crds }) => (crds[0].spec.versions[0].storage = true)),
      'Exactly one',
    ],
    ['with a CRD twice', edited(({ crds }) => crds.push(aCrd('foo', ['v1']))), 'defined twice'],
    [
      'that owns a CRD which it lacks',
      aFoo('1.0.0', { edit: ({ crds }) => crds.pop() }),
      `owns CRD ${FOOS}`,
    ],
    [
      'whose webhook has no Deployment',
      edited((parts) => deploymentsOf(parts).pop()),
      'which the bundle lacks',
    ],
    [
      'with an aggregated API',
      edited(({ csv }) => (csv.spec.apiservicedefinitions = { owned: [{}] })),
      'aggregated',
    ],
  ])('%s', (_what, files, cause) => {
    expect(() => splitBundle(files)).toThrow(cause);
    expect(() => splitBundle(files)).toThrow(expect.objectContaining({ code: 'invalid_bundle' }));
  });

  test.each([
    '../x.yaml',
    '/etc/x.yaml',
    'manifests/../../x.yaml',
    'manifests\\x.yaml',
    'C:/x.yaml',
    'a//b',
    '',
  ])('with the path "%s"', (path) => {
    expect(() => splitBundle(withFile(path, ''))).toThrow('This path leaves the bundle');
  });

  test.each([
    [
      'an API with a binding',
      0,
      (half) =>
        half.others.push({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'a' } }),
      'cannot hold a ServiceAccount',
    ],
    [
      'an API with permissions',
      0,
      (half) => half.csv.spec.install.spec.permissions.push({ serviceAccountName: 'a' }),
      'has no permissions',
    ],
    ['a controller with a CRD', 1, (half) => half.crds.push(aCrd('foo', ['v1'])), 'holds no CRDs'],
    [
      'a controller that writes elsewhere',
      1,
      (half) => half.traits.grants.push({ namespace: 'b', rules: [{ verbs: ['*'] }] }),
      'may only get, list and watch',
    ],
  ])('if it was edited into %s', (_what, index, edit, cause) => {
    const half = halvesOf(aFoo('2.0.0'))[index];
    edit(half);

    expect(() => readBundle(writeBundle(half))).toThrow(cause);
  });
});

describe('manifests', () => {
  test('are typed as kubectl types them', () => {
    const body =
      '\uFEFF---\r\n{a: 0644, b: no, c: "no", d: 1_000, e: 1.5, f: 1.2.3, g: ., h: 2024-01-02, i: -0x1F, j: ~, k: 100m}\r\n--- # next\r\n';

    expect(readDocuments({ path: 'a.yaml', body })).toEqual([
      {
        a: 420,
        b: false,
        c: 'no',
        d: 1000,
        e: 1.5,
        f: '1.2.3',
        g: '.',
        h: '2024-01-02',
        i: -31,
        j: null,
        k: '100m',
      },
    ]);
  });

  test('keep text as text when they are written', () => {
    const texts = [
      'no',
      'y',
      '0644',
      '0o17',
      '0X1F',
      '1_0',
      '1_e3',
      '1e3',
      '0b1',
      '~',
      '',
      'a\n---\nb',
      '=',
      '<<',
    ];
    const value = { texts, '<<': 'a key', on: 'another' };
    const body = writeDocument(value);

    expect(readDocuments({ path: 'a.yaml', body })).toEqual([value]);
    expect(parse(body)).toEqual(value);
  });
});

test.each([
  ['nothing', ['.spec', '.spec.a'], ['.spec', '.spec.a', '.spec.b'], []],
  ['only the outermost', ['.spec', '.spec.a', '.spec.a.b'], ['.spec'], ['.spec.a']],
  ['a field of a list', ['.a', '.a[].b'], ['.a'], ['.a[].b']],
  ['nothing under a field that keeps all', ['.a', '.a.b', '.a.b[].c'], ['.a', '.a.*'], []],
])('a schema is found to lack %s', (_what, wanted, offered, missing) => {
  expect(missingFields(wanted, offered)).toEqual(missing);
});
