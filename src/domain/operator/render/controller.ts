import { distinct, pick } from '../../collections.js';
import { summarize, type Bundle } from '../bundle/bundle.js';
import { bundleKindOf, DEPLOYMENT_KIND } from '../bundle/kinds.js';
import { bindingSchema, podLabelsOf } from '../bundle/manifests.js';
import type { Container, Deployment, Manifest } from '../bundle/manifests.js';
import { accessOf } from './access.js';
import { admissionOf } from './admission.js';
import { asLabel, cleaned, labelsOf, marked, MARKS, nameOf } from './objects.js';
import { qualified, type Owner } from './objects.js';
import type { Rendering } from './rendering.js';
import { mountedSecretOf, serviceFor, withCertificate } from './serving.js';

type Tenant = Owner & { namespace: string };

export function renderController(bundle: Bundle, owner: Tenant): Rendering {
  const { install, webhookdefinitions } = bundle.csv.spec;
  const { namespace } = owner;
  const servers = install.spec.deployments.flatMap((deployment) => {
    const webhooks = webhookdefinitions.filter((each) => each.deploymentName === deployment.name);
    const service = asLabel(`${deployment.name}-service`);
    const secret = mountedSecretOf(deployment) ?? `${service}-cert`;
    const isServer =
      webhooks.length > 0 || bundle.traits.needsCertificate.includes(deployment.name);
    return isServer ? { namespace, service, secret, deployment, webhooks } : [];
  });
  const services = servers
    .filter(({ webhooks }) => webhooks.length > 0)
    .map((server) =>
      serviceFor(server, server.webhooks, {
        ...podLabelsOf(server.deployment),
        ...labelsOf(owner),
      }),
    );
  const deployments = install.spec.deployments.map((deployment) => {
    const secret = servers.find((server) => server.deployment === deployment)?.secret;
    return deploymentOf(secret ? withCertificate(deployment, secret) : deployment, bundle, owner);
  });
  const own = bundle.others
    .filter(
      ({ kind, metadata }) =>
        kind !== 'Secret' || !servers.some((each) => each.secret === metadata.name),
    )
    .map((each) => placed(each, bundle, namespace));
  // Of two with one name, the later stays.
  const all = [
    ...accountsOf(bundle, namespace),
    ...own,
    ...accessOf(bundle, namespace),
    ...services,
  ];
  const unique = new Map(all.map((each) => [nameOf(each), each]));
  const served = servers.flatMap((endpoint) =>
    endpoint.webhooks.map((webhook) => ({ webhook, endpoint })),
  );
  return {
    endpoints: servers,
    crds: () => [],
    workload: [...unique.values(), ...deployments].map((each) => marked(each, owner)),
    admission: (caBundleOf) =>
      admissionOf(owner, served, caBundleOf).map((each) => marked(each, owner)),
  };
}

function accountNamesOf({ csv, others }: Bundle): string[] {
  const { deployments, permissions, clusterPermissions } = csv.spec.install.spec;
  return distinct([
    ...[...permissions, ...clusterPermissions].map((each) => each.serviceAccountName),
    ...deployments.map(({ spec }) => spec.template.spec.serviceAccountName),
    ...others.filter(({ kind }) => kind === 'ServiceAccount').map(({ metadata }) => metadata.name),
  ]);
}

function accountsOf(bundle: Bundle, namespace: string): Manifest[] {
  return accountNamesOf(bundle)
    .filter((name) => name !== 'default')
    .map((name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } }));
}

function holds({ others }: Bundle, kind: string, name: unknown): name is string {
  return others.some((each) => each.kind === kind && each.metadata.name === name);
}

/** In the namespace, or with that in its name. */
function placed(original: Manifest, bundle: Bundle, namespace: string): Manifest {
  const manifest = original.kind.endsWith('RoleBinding')
    ? asRoleBinding(cleaned(original), bundle, namespace)
    : cleaned(original);
  const { metadata } = manifest;
  if (!bundleKindOf(manifest)?.isClusterScoped) {
    return { ...manifest, metadata: { ...metadata, namespace } };
  }
  return { ...manifest, metadata: { ...metadata, name: qualified(metadata.name, namespace) } };
}

/** A ClusterRoleBinding too, which would reach into every other namespace. */
function asRoleBinding(manifest: Manifest, bundle: Bundle, namespace: string): Manifest {
  const binding = bindingSchema.parse(manifest);
  const { kind, name } = binding.roleRef;
  const isRenamed = kind === 'ClusterRole' && holds(bundle, kind, name);
  const accounts = accountNamesOf(bundle);
  const subjects = binding.subjects.map((subject) => {
    const isOwn = subject.namespace === undefined || accounts.includes(subject.name);
    return subject.kind === 'ServiceAccount' && isOwn ? { ...subject, namespace } : subject;
  });
  const roleRef = { ...binding.roleRef, name: isRenamed ? qualified(name, namespace) : name };
  const isClash =
    binding.kind !== 'RoleBinding' && holds(bundle, 'RoleBinding', binding.metadata.name);
  const metadata = {
    ...binding.metadata,
    name: binding.metadata.name + (isClash ? ':cluster' : ''),
  };
  return { ...binding, kind: 'RoleBinding', metadata, roleRef, subjects };
}

function deploymentOf(deployment: Deployment, bundle: Bundle, owner: Tenant): Manifest {
  const { name, label, spec } = deployment;
  const { namespace } = owner;
  const { metadata, spec: pod } = spec.template;
  const { variable, value } = bundle.traits.watch;
  const watch = { name: variable, value: value.replaceAll('{namespace}', namespace) };
  const scoped = (container: Container): Container => ({
    ...container,
    // First, since others may refer to it.
    env: [watch, ...(container.env ?? []).filter((each) => each.name !== variable)],
  });
  const priorityClassName = holds(bundle, 'PriorityClass', pod.priorityClassName)
    ? qualified(pod.priorityClassName, namespace)
    : pod.priorityClassName;
  // Operators that were written for OLM read their scope from these.
  const scope = { 'olm.targetNamespaces': namespace, 'olm.operatorNamespace': namespace };
  const template = {
    metadata: {
      labels: { ...metadata?.labels, ...labelsOf(owner) },
      annotations: { ...metadata?.annotations, ...scope },
    },
    spec: { ...pod, priorityClassName, containers: pod.containers.map(scoped) },
  };
  const declared = JSON.stringify(pick(summarize(bundle), ['manages', 'requires']));
  return {
    ...DEPLOYMENT_KIND,
    metadata: { name, namespace, labels: label, annotations: { [MARKS.declares]: declared } },
    spec: { ...spec, template },
  };
}
