import { groupBy, pick } from '../../collections.js';
import { ADMISSION } from '../bundle/kinds.js';
import type { Manifest, Webhook } from '../bundle/manifests.js';
import { LABELS, qualified } from './objects.js';
import { clientConfigOf, type CaBundleOf, type Endpoint } from './serving.js';

const PASSED_ON = [
  ...['admissionReviewVersions', 'failurePolicy', 'matchPolicy'],
  ...['reinvocationPolicy', 'sideEffects', 'timeoutSeconds'],
];

export interface Served {
  webhook: Webhook;
  endpoint: Endpoint;
}

/** Webhooks that hear of the controller's namespace alone. */
export function admissionOf(
  { package: name, namespace }: { package: string; namespace: string },
  served: Served[],
  caBundleOf: CaBundleOf,
): Manifest[] {
  return [...groupBy(served, ({ webhook }) => webhook.type)].map(([type, some]) => {
    const names = some.map(({ webhook }) => fullyQualified(webhook.generateName));
    const webhooks = some.map(({ webhook, endpoint }, index) => ({
      name: names.indexOf(names[index] ?? '') === index ? names[index] : `${index}-${names[index]}`,
      ...pick(webhook, PASSED_ON),
      sideEffects: webhook.sideEffects ?? 'None',
      clientConfig: clientConfigOf(endpoint, webhook, caBundleOf),
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
      objectSelector: objectSelectorOf(webhook),
      // No selector keeps objects without a namespace from a webhook.
      rules: webhook.rules
        ?.filter(({ scope }) => scope !== 'Cluster')
        .map((rule) => ({ ...rule, scope: 'Namespaced' })),
    }));
    return {
      apiVersion: ADMISSION,
      kind: type.replace('AdmissionWebhook', 'WebhookConfiguration'),
      metadata: { name: qualified(name, namespace) },
      webhooks,
    };
  });
}

/** One on built-in kinds must let its own server by, or a lost pod could never be replaced. */
function objectSelectorOf({ objectSelector, rules = [] }: Webhook): Webhook['objectSelector'] {
  const groups = rules.flatMap(({ apiGroups = [] }) => apiGroups);
  if (!groups.some((group) => !group.includes('.') || group.endsWith('.k8s.io')))
    return objectSelector;
  const notOurs = { key: LABELS.package, operator: 'DoesNotExist' };
  return {
    ...objectSelector,
    matchExpressions: [...(objectSelector?.matchExpressions ?? []), notOurs],
  };
}

/** Kubernetes demands three segments. */
function fullyQualified(name: string): string {
  const stem = name.replace(/[-.]+$/, '');
  return stem.split('.').length >= 3 ? stem : `${stem}.webhook.tidegate`;
}
