import { describe, expect, test } from 'vitest';
import { render } from '../../../src/domain/operator/render/render.js';
import { aFoo, entangle, halvesOf, RBAC } from '../../support/operators/foo.js';

function objectsOf(namespace, { edit, cidrs = ['192.0.2.1/32'], traits } = {}) {
  const bundle = halvesOf(aFoo('2.0.0', { edit }))[namespace === null ? 0 : 1];
  Object.assign(bundle.traits, traits);
  const owner = { cluster: 'prod', package: 'foo', version: '2.0.0', namespace };
  const { crds, workload, admission } = render(bundle, owner, cidrs);
  const all = [...crds(() => 'ca'), ...workload, ...admission(() => 'ca')];
  return Object.assign(all, { of: (kind) => all.filter((each) => each.kind === kind) });
}

describe('a conversion webhook', () => {
  test('has one Service, no binding, no token and no egress', () => {
    const objects = objectsOf(null);

    expect(objects.map(({ kind }) => kind).sort()).toEqual([
      'CustomResourceDefinition',
      'Deployment',
      'NetworkPolicy',
      'Service',
      'ServiceAccount',
    ]);
    expect(objects.of('Deployment')[0].spec.template.spec.automountServiceAccountToken).toBe(false);
    expect(objects.of('NetworkPolicy')[0].spec).toEqual({
      podSelector: objects.of('Deployment')[0].spec.selector,
      policyTypes: ['Ingress', 'Egress'],
      ingress: [
        { from: [{ ipBlock: { cidr: '192.0.2.1/32' } }], ports: [{ protocol: 'TCP', port: 9443 }] },
      ],
    });
  });

  test('that needs discovery may reach the API server, and nothing else', () => {
    const objects = objectsOf(null, { traits: { conversionNeedsApiServer: true } });

    expect(objects.of('Deployment')[0].spec.template.spec.automountServiceAccountToken).toBe(true);
    expect(objects.of('NetworkPolicy')[0].spec.egress).toEqual([
      { to: [{ ipBlock: { cidr: '192.0.2.1/32' } }] },
    ]);
  });

  test('admits nobody, rather than everybody, while the API server is unknown', () => {
    const [{ spec }] = objectsOf(null, {
      cidrs: [],
      traits: { conversionNeedsApiServer: true },
    }).of('NetworkPolicy');

    expect([spec.ingress, spec.egress]).toEqual([undefined, undefined]);
  });
});

describe('a controller', () => {
  const withClusterObjects = ({ others }) =>
    others.push(
      { apiVersion: RBAC, kind: 'ClusterRole', metadata: { name: 'extra' }, rules: [] },
      {
        apiVersion: RBAC,
        kind: 'ClusterRoleBinding',
        metadata: { name: 'extra' },
        roleRef: { kind: 'ClusterRole', name: 'extra' },
        subjects: [{ kind: 'ServiceAccount', name: 'foo-manager', namespace: 'placeholder' }],
      },
    );

  test('shares no object with that of another namespace', () => {
    const names = ['a', 'b'].flatMap((namespace) =>
      objectsOf(namespace, { edit: withClusterObjects }).map(
        ({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`,
      ),
    );

    expect(names).toEqual([...new Set(names)]);
  });

  test("gets its bundle's ClusterRoleBinding only within its namespace", () => {
    const bindings = objectsOf('a', { edit: withClusterObjects }).filter(
      ({ metadata }) => metadata.name === 'extra',
    );

    expect(bindings).toMatchObject([
      {
        kind: 'RoleBinding',
        metadata: { namespace: 'a' },
        roleRef: { name: 'extra.a' },
        subjects: [{ namespace: 'a' }],
      },
    ]);
  });

  test('that asks for everything keeps only reviews and a few reads cluster-wide', () => {
    const rules = [
      { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
      { nonResourceURLs: ['*'], verbs: ['*'] },
    ];
    const edit = ({ csv }) => (csv.spec.install.spec.clusterPermissions[0].rules = rules);
    const reading = ['get', 'list', 'watch'];

    expect(objectsOf('a', { edit }).of('ClusterRole')[0].rules).toEqual([
      { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
      {
        apiGroups: ['authorization.k8s.io'],
        resources: ['subjectaccessreviews'],
        verbs: ['create'],
      },
      { apiGroups: [''], resources: ['namespaces'], verbs: reading },
      { apiGroups: ['config.openshift.io'], resources: ['*'], verbs: reading },
      { nonResourceURLs: ['/version'], verbs: ['get'] },
    ]);
  });

  test('whose only webhook was conversion still gets the certificate that it starts with', () => {
    const edit = (parts) => {
      entangle(parts);
      parts.csv.spec.webhookdefinitions.pop();
    };
    const [bundle] = halvesOf(aFoo('2.0.0', { edit }));

    const { endpoints, workload } = render(bundle, { package: 'foo', namespace: 'a' }, []);

    expect(workload.at(-1).spec.template.spec.volumes).toContainEqual({
      name: 'tidegate-certificate',
      secret: { secretName: endpoints[0].secret },
    });
    expect(workload.map(({ kind }) => kind)).not.toContain('Service');
  });

  test('is not locked out by its own webhook on pods', () => {
    const edit = ({ csv }) => (csv.spec.webhookdefinitions[1].rules[0].apiGroups = ['']);
    const objects = objectsOf('a', { edit });

    const [{ key, operator }] = objects.of('ValidatingWebhookConfiguration')[0].webhooks[0]
      .objectSelector.matchExpressions;
    expect([operator, objects.of('Deployment')[0].spec.template.metadata.labels[key]]).toEqual([
      'DoesNotExist',
      'foo',
    ]);
  });

  test('watches and admits in its namespace alone, whatever its bundle says', () => {
    const edit = ({ csv }) => {
      csv.spec.install.spec.deployments[0].spec.template.spec.containers[0].env = [
        { name: 'WATCH_NAMESPACE', value: '' },
      ];
      csv.spec.webhookdefinitions[1].namespaceSelector = {};
    };
    const objects = objectsOf('a', { edit });

    expect(objects.of('Deployment')[0].spec.template.spec.containers[0].env).toEqual([
      { name: 'WATCH_NAMESPACE', value: 'a' },
    ]);
    expect(objects.of('ValidatingWebhookConfiguration')[0].webhooks).toMatchObject([
      {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'a' } },
        rules: [{ scope: 'Namespaced' }],
        clientConfig: {
          caBundle: 'ca',
          service: { namespace: 'a', name: objects.of('Service')[0].metadata.name },
        },
      },
    ]);
  });
});
