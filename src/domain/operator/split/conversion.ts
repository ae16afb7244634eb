import type { Contents } from '../bundle/contents.js';
import { invalidBundle } from '../bundle/files.js';
import { isConversion, selects, serviceSchema, withPod } from '../bundle/manifests.js';
import type { Container, Crd, Deployment, Webhook } from '../bundle/manifests.js';

/** A Deployment that serves conversion. */
export interface Converter {
  original: Deployment;
  /** It runs controllers too. */
  isShared: boolean;
  /** What the API bundle runs. Undefined if no arguments are known that stop its controllers. */
  copy: Deployment | undefined;
}

export interface ConversionArgs {
  /** In place of its own. */
  given?: string[];
  /** Before its own. */
  known?: string[];
}

/** Those that the ClusterServiceVersion declares, and those that only a CRD does. */
export function conversionWebhooksOf(contents: Contents): Webhook[] {
  const declared = contents.csv.spec.webhookdefinitions.filter(isConversion);
  const converted = declared.flatMap(({ conversionCRDs = [] }) => conversionCRDs);
  const lost = converted.find((name) => !contents.crds.some((crd) => crd.metadata.name === name));
  if (lost) {
    const problem = `A conversion webhook names CRD ${lost}, which the bundle lacks.`;
    throw invalidBundle(undefined, problem, 'Correct its conversionCRDs.');
  }
  const undeclared = contents.crds.filter(
    ({ metadata, spec }) =>
      spec.conversion?.strategy === 'Webhook' &&
      spec.versions.length > 1 &&
      !converted.includes(metadata.name),
  );
  return [
    ...declared.filter(({ conversionCRDs }) => conversionCRDs?.length),
    ...undeclared.map((crd) => webhookBehindService(crd, contents)),
  ];
}

function webhookBehindService({ metadata, spec }: Crd, { csv, others }: Contents): Webhook {
  const { clientConfig, conversionReviewVersions = ['v1'] } = spec.conversion?.webhook ?? {};
  const { name, path, port = 443 } = clientConfig?.service ?? {};
  const manifest = others.find((each) => each.kind === 'Service' && each.metadata.name === name);
  const service = manifest && serviceSchema.parse(manifest).spec;
  const server = csv.spec.install.spec.deployments.find((each) => selects(service?.selector, each));
  if (!server) {
    throw invalidBundle(
      undefined,
      `CRD ${metadata.name} converts by a webhook that no Deployment of the bundle serves.`,
      'Add a ConversionWebhook for it to the webhookdefinitions of the ClusterServiceVersion.',
    );
  }
  return {
    type: 'ConversionWebhook',
    generateName: metadata.name,
    deploymentName: server.name,
    containerPort: port,
    targetPort: service?.ports.find((each) => each.port === port)?.targetPort,
    webhookPath: path,
    admissionReviewVersions: conversionReviewVersions,
    conversionCRDs: [metadata.name],
  };
}

export function convertersOf(
  { csv }: Contents,
  webhooks: Webhook[],
  { given, known }: ConversionArgs,
): Converter[] {
  const { deployments } = csv.spec.install.spec;
  return deployments.flatMap((original): Converter | [] => {
    const webhook = webhooks.find(({ deploymentName }) => deploymentName === original.name);
    if (!webhook) return [];
    const server = serverOf(original, webhook);
    const isShared = given !== undefined || deployments.length === 1 || runsControllers(original);
    if (!isShared) return { original, isShared, copy: original };
    const args = given ?? (known && [...known, ...(server?.args ?? [])]);
    return { original, isShared, copy: server && args && alone(original, { ...server, args }) };
  });
}

function serverOf({ spec }: Deployment, webhook: Webhook): Container | undefined {
  const { containers } = spec.template.spec;
  const target = webhook.targetPort ?? webhook.containerPort;
  const listens = ({ ports }: Container): boolean =>
    !!ports?.some(({ name, containerPort }) => name === target || containerPort === target);
  return (
    containers.find(listens) ?? containers.find(({ name }) => name === 'manager') ?? containers[0]
  );
}

/** A bundle does not say so, but its name and an election of leaders give it away. */
function runsControllers({ name, spec }: Deployment): boolean {
  const words = spec.template.spec.containers.flatMap(({ command, args, env }) => [
    ...(command ?? []),
    ...(args ?? []),
    ...(env ?? []).map((variable) => variable.name),
  ]);
  if (words.some((word) => /leader.?elect(?!.*=false)/i.test(word))) return true;
  return /controller|manager|operator$/.test(name) && !/webhook|conversion/.test(name);
}

/** Without the controller's sidecars, which would lack their permissions. */
function alone(deployment: Deployment, server: Container): Deployment {
  const pod = deployment.spec.template.spec;
  const mounts = [server, ...(pod.initContainers ?? [])].flatMap((each) => each.volumeMounts ?? []);
  const volumes = pod.volumes?.filter(({ name }) => mounts.some((mount) => mount.name === name));
  return withPod(deployment, { ...pod, containers: [server], volumes });
}
