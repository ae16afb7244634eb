// The registry+v1 bundles of a made-up operator.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { summarize, writeBundle } from '../../../src/domain/operator/bundle/bundle.js';
import { splitBundle } from '../../../src/domain/operator/split/split.js';

/** Each stores the last of its versions. */
const FOO_VERSIONS = { '1.0.0': ['v1beta1'], '2.0.0': ['v1beta1', 'v1'], '3.0.0': ['v1', 'v2'] };

const corpus = process.env.TIDEGATE_CORPUS && join(process.env.TIDEGATE_CORPUS, 'operator-bundles');

/** The folder of the real bundles, if there is one. */
export const OPERATOR_CORPUS = corpus && existsSync(corpus) ? corpus : undefined;

export const RBAC = 'rbac.authorization.k8s.io/v1';

const ANNOTATION = 'operators.operatorframework.io.bundle';

export function aCrd(name, versions, fields = ['size']) {
  const properties = Object.fromEntries(
    fields.map((field) => [field, { type: 'integer', default: 1 }]),
  );
  const spec = { type: 'object', properties };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${name}s.example.com`,
      annotations: { 'cert-manager.io/inject-ca-from': 'somewhere/else' },
    },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: kindOf(name), plural: `${name}s` },
      versions: versions.map((version) => ({
        name: version,
        served: true,
        storage: version === versions.at(-1),
        schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
      })),
    },
  };
}

export function kindOf(name) {
  return name[0].toUpperCase() + name.slice(1);
}

export function aDeployment(name, version, args = []) {
  const labels = { app: name };
  const container = { name: 'main', image: `example.com/${name}:${version}`, args };
  const pod = {
    serviceAccountName: name,
    containers: [{ ...container, ports: [{ containerPort: 9443 }] }],
  };
  return {
    name,
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  };
}

/**
 * With two versions of its CRD it has a Deployment that converts them. `edit` may change its
 * `csv`, its `crds` and its `others` in place.
 */
export function aFoo(
  version,
  { name = 'foo', versions = FOO_VERSIONS[version], fields, edit } = {},
) {
  const crd = aCrd(name, versions, fields);
  const manager = `${name}-manager`;
  const served = {
    containerPort: 443,
    targetPort: 9443,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const conversion = {
    ...served,
    type: 'ConversionWebhook',
    generateName: `c${name}.example.com`,
    deploymentName: `${name}-webhook`,
    webhookPath: '/convert',
    conversionCRDs: [crd.metadata.name],
  };
  const admission = {
    ...served,
    type: 'ValidatingAdmissionWebhook',
    generateName: `v${name}.example.com`,
    deploymentName: manager,
    webhookPath: '/validate',
    failurePolicy: 'Ignore',
    rules: [
      {
        apiGroups: ['example.com'],
        apiVersions: ['v9'],
        resources: [`${name}s`],
        operations: ['CREATE'],
      },
    ],
  };
  const rules = [
    { apiGroups: ['example.com'], resources: [`${name}s`], verbs: ['*'] },
    { apiGroups: [''], resources: ['configmaps', 'secrets', 'namespaces'], verbs: ['*'] },
  ];
  const converts = versions.length > 1;
  const csv = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: `${name}.v${version}` },
    spec: {
      version,
      customresourcedefinitions: {
        owned: versions.map((each) => ({ name: crd.metadata.name, version: each })),
      },
      installModes: [{ type: 'OwnNamespace', supported: true }],
      install: {
        strategy: 'deployment',
        spec: {
          deployments: [
            aDeployment(manager, version, ['--leader-elect']),
            ...(converts ? [aDeployment(conversion.deploymentName, version)] : []),
          ],
          clusterPermissions: [{ serviceAccountName: manager, rules }],
        },
      },
      webhookdefinitions: converts ? [conversion, admission] : [admission],
    },
  };
  const settings = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `${name}-settings-${version}` },
  };
  const parts = { csv, crds: [crd], others: [settings] };
  edit?.(parts);
  const annotations = {
    [`${ANNOTATION}.mediatype.v1`]: 'registry+v1',
    [`${ANNOTATION}.package.v1`]: name,
  };
  const manifests = [csv, ...parts.crds, ...parts.others];
  return [
    { path: 'metadata/annotations.yaml', body: stringify({ annotations }) },
    ...manifests.map((each, index) => ({
      path: `manifests/${index}.yaml`,
      body: stringify(each, { aliasDuplicateObjects: false }),
    })),
  ];
}

/** Has the controller's Deployment convert too. */
export function entangle({ csv }) {
  const [manager] = csv.spec.install.spec.deployments;
  csv.spec.install.spec.deployments = [manager];
  for (const webhook of csv.spec.webhookdefinitions) webhook.deploymentName = manager.name;
}

export function halvesOf(files, options) {
  const { api, controller } = splitBundle(files, options);
  return [api ?? [], controller].flat();
}

export function catalogOf(...bundles) {
  return bundles.flatMap((files) => halvesOf(files).map(summarize));
}

export async function addToCatalog(api, ...bundles) {
  const added = [];
  for (const half of bundles.flatMap((files) => halvesOf(files))) {
    added.push(await api.post('/operator-bundles', { files: writeBundle(half) }));
  }
  return added;
}

export function writeFolder(folder, files) {
  for (const { path, body } of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), body);
  }
  return folder;
}
