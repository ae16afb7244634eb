// What a Deployment needs to serve webhooks: a Service, and a certificate for that.
import { withPod } from '../bundle/manifests.js';
import type { Container, Deployment, Manifest, Webhook } from '../bundle/manifests.js';

/** Where controller-runtime looks for its certificate. */
const USUAL_FOLDER = '/tmp/k8s-webhook-server/serving-certs';
/** Where OLM also puts it, under other names. */
const OLM_FOLDER = '/apiserver.local.config/certificates';

/** A Service whose certificate sync keeps in a Secret. */
export interface Endpoint {
  namespace: string;
  service: string;
  secret: string;
}

/** The CA of each Service, in base64. Undefined in a dry run, which makes no keys. */
export type CaBundleOf = (service: string) => string | undefined;

export function mountedSecretOf({ spec }: Deployment): string | undefined {
  const { containers, volumes } = spec.template.spec;
  const mounts = containers.flatMap(({ volumeMounts }) => volumeMounts ?? []);
  const mount = mounts.find(({ mountPath }) => folderOf(mountPath) === USUAL_FOLDER);
  return volumes?.find(({ name }) => name === mount?.name)?.secret?.secretName;
}

function folderOf(mountPath: string): string {
  return mountPath.replace(/\/$/, '');
}

export function withCertificate(deployment: Deployment, secretName: string): Deployment {
  const pod = deployment.spec.template.spec;
  const earlier = mountedSecretOf(deployment);
  const own = (pod.volumes ?? []).map((volume) =>
    volume.secret && volume.secret.secretName === earlier
      ? { ...volume, secret: { ...volume.secret, secretName } }
      : volume,
  );
  const items = ['crt', 'key'].map((end) => ({ key: `tls.${end}`, path: `apiserver.${end}` }));
  const added = [
    { name: 'tidegate-olm-certificate', mountPath: OLM_FOLDER, secret: { secretName, items } },
    { name: 'tidegate-certificate', mountPath: USUAL_FOLDER, secret: { secretName } },
  ].filter(({ mountPath }) => mountPath !== USUAL_FOLDER || earlier === undefined);
  const mounted = (container: Container): Container => {
    const others = (container.volumeMounts ?? []).filter(
      (mount) => !added.some(({ mountPath }) => mountPath === folderOf(mount.mountPath)),
    );
    const mounts = added.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true }));
    return { ...container, volumeMounts: [...others, ...mounts] };
  };
  const volumes = [...own, ...added.map(({ name, secret }) => ({ name, secret }))];
  return withPod(deployment, { ...pod, containers: pod.containers.map(mounted), volumes });
}

export function targetPortOf({ targetPort, containerPort }: Webhook): number | string {
  return targetPort ?? containerPort;
}

export function serviceFor(
  { service, namespace }: Endpoint,
  webhooks: Webhook[],
  selector: Record<string, string>,
): Manifest {
  const targets = new Map(webhooks.map((each) => [each.containerPort, targetPortOf(each)]));
  const ports = [...targets].map(([port, targetPort]) => ({
    name: `https-${port}`,
    protocol: 'TCP',
    port,
    targetPort,
  }));
  const metadata = { name: service, namespace };
  return { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector, ports } };
}

export function clientConfigOf(
  { service: name, namespace }: Endpoint,
  { containerPort: port, webhookPath: path }: Webhook,
  caBundleOf: CaBundleOf,
): object {
  return { service: { name, namespace, port, path }, caBundle: caBundleOf(name) };
}
