import { distinct } from '../../collections.js';
import type { Bundle } from '../bundle/bundle.js';
import { DEPLOYMENT_KIND } from '../bundle/kinds.js';
import { podLabelsOf } from '../bundle/manifests.js';
import type { Crd, Deployment, Manifest, Webhook } from '../bundle/manifests.js';
import { API_NAMESPACE as namespace } from '../model.js';
import { asLabel, cleaned, LABELS, marked, type Owner } from './objects.js';
import type { Rendering } from './rendering.js';
import { clientConfigOf, mountedSecretOf, serviceFor, targetPortOf } from './serving.js';
import { withCertificate, type CaBundleOf, type Endpoint } from './serving.js';

interface Server extends Endpoint {
  deployment: Deployment;
  webhooks: Webhook[];
}

export function renderApi(bundle: Bundle, owner: Owner, apiServerCidrs: string[]): Rendering {
  const { install, webhookdefinitions } = bundle.csv.spec;
  const needsApiServer = bundle.traits.conversionNeedsApiServer;
  // Named after the package, since all packages share the namespace.
  const servers = install.spec.deployments.map((deployment, index): Server => {
    const service = asLabel(`${bundle.package}-conversion${index > 0 ? `-${index + 1}` : ''}`);
    const webhooks = webhookdefinitions.filter((each) => each.deploymentName === deployment.name);
    return { namespace, service, secret: `${service}-cert`, deployment, webhooks };
  });
  const replaced = servers.map(({ deployment }) => mountedSecretOf(deployment));
  const companions = bundle.others
    .filter(({ kind, metadata }) => kind !== 'Secret' || !replaced.includes(metadata.name))
    .map(cleaned)
    .map((each) => ({ ...each, metadata: { ...each.metadata, namespace } }));
  const workload = servers.flatMap((server) => [
    networkPolicyOf(server, apiServerCidrs, needsApiServer),
    accountOf(server, needsApiServer),
    serviceFor(server, server.webhooks, selectorOf(server)),
    deploymentOf(server, needsApiServer),
  ]);
  return {
    endpoints: servers,
    crds: (caBundleOf) =>
      bundle.crds.map((crd) => marked(converted(cleaned(crd), servers, caBundleOf), owner)),
    workload: [...companions, ...workload].map((each) => marked(each, owner)),
    admission: () => [],
  };
}

/** Not the bundle's own, which another package may use too, and which may change. */
function selectorOf({ service }: Server): Record<string, string> {
  return { [LABELS.server]: service };
}

function converted(crd: Crd, servers: Server[], caBundleOf: CaBundleOf): Crd {
  for (const server of servers) {
    const served = server.webhooks.find((each) => each.conversionCRDs?.includes(crd.metadata.name));
    if (!served) continue;
    const webhook = {
      clientConfig: { ...clientConfigOf(server, served, caBundleOf) },
      conversionReviewVersions:
        crd.spec.conversion?.webhook?.conversionReviewVersions ?? served.admissionReviewVersions,
    };
    return { ...crd, spec: { ...crd.spec, conversion: { strategy: 'Webhook', webhook } } };
  }
  return crd;
}

function accountOf({ service: name }: Server, needsApiServer: boolean): Manifest {
  return {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name, namespace },
    automountServiceAccountToken: needsApiServer,
  };
}

function deploymentOf(server: Server, needsApiServer: boolean): Manifest {
  const { service: name, deployment } = server;
  const { spec } = withCertificate(deployment, server.secret);
  const { metadata, spec: original } = spec.template;
  // No network policy holds on the host's network. The controller's priority class is not here.
  const { serviceAccount, hostNetwork, priorityClassName, ...pod } = original;
  const template = {
    metadata: {
      labels: { ...podLabelsOf(deployment), ...selectorOf(server) },
      annotations: metadata?.annotations ?? undefined,
    },
    spec: { ...pod, serviceAccountName: name, automountServiceAccountToken: needsApiServer },
  };
  return {
    ...DEPLOYMENT_KIND,
    metadata: { name, namespace },
    // Conversion must not pause while its pods are replaced.
    spec: { ...spec, strategy: undefined, selector: { matchLabels: selectorOf(server) }, template },
  };
}

function networkPolicyOf(server: Server, cidrs: string[], needsApiServer: boolean): Manifest {
  const peers = cidrs.map((cidr) => ({ ipBlock: { cidr } }));
  const ports = distinct(server.webhooks.map(targetPortOf)).map((port) => ({
    protocol: 'TCP',
    port,
  }));
  // A rule without peers would allow everyone.
  const isKnown = peers.length > 0;
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: server.service, namespace },
    spec: {
      podSelector: { matchLabels: selectorOf(server) },
      policyTypes: ['Ingress', 'Egress'],
      ingress: isKnown ? [{ from: peers, ports }] : undefined,
      egress: isKnown && needsApiServer ? [{ to: peers }] : undefined,
    },
  };
}
