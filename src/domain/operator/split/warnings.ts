import { listed } from '../../build/gate.js';
import { distinct } from '../../collections.js';
import type { Contents } from '../bundle/contents.js';
import type { Csv, Manifest } from '../bundle/manifests.js';
import type { OperatorWarning } from '../model.js';
import type { Converter } from './conversion.js';
import type { Knowledge } from './known-operators.js';

/** Built-in resources that no Role can grant. */
const CLUSTER_SCOPED = [
  ...['*', 'nodes', 'persistentvolumes', 'storageclasses', 'ingressclasses', 'priorityclasses'],
  ...['clusterroles', 'clusterrolebindings', 'customresourcedefinitions', 'apiservices'],
  ...['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'],
];

export function controllerWarnings(
  { csv, crds }: Contents,
  leftOut: Manifest[],
  known: Knowledge,
): OperatorWarning[] {
  const clusterScoped = crds.filter(({ spec }) => spec.scope === 'Cluster');
  const lost = known.runsNarrowed ? [] : clusterScopedResourcesOf(csv);
  const messages = {
    scope_assumed:
      !servesOneNamespace(csv) &&
      'The bundle does not declare that it can serve a single namespace. Tidegate sets ' +
        'WATCH_NAMESPACE all the same, and the controller can write in no other.',
    cluster_scoped_crd:
      clusterScoped.length > 0 &&
      `A controller gets no access to ${listed(clusterScoped.map(({ metadata }) => metadata.name))}, ` +
        'whose objects belong to no namespace.',
    permissions_narrowed:
      lost.length > 0 &&
      `The controller loses its cluster-wide access to ${listed(lost)}. Check that it runs without.`,
    kind_unsupported:
      leftOut.length > 0 &&
      `Left out, since a bundle may not hold these kinds: ` +
        `${listed(leftOut.map(({ kind, metadata }) => `${kind} ${metadata.name}`))}.`,
  };
  return Object.entries(messages).flatMap(([code, message]) => (message ? { code, message } : []));
}

function servesOneNamespace({ spec }: Csv): boolean {
  return spec.installModes.some(({ type, supported }) => supported && /^(Own|Single)/.test(type));
}

function clusterScopedResourcesOf({ spec }: Csv): string[] {
  const rules = spec.install.spec.clusterPermissions.flatMap((each) => each.rules);
  const resources = distinct(rules.flatMap((rule) => rule.resources ?? []));
  return resources.filter((resource) => CLUSTER_SCOPED.includes(resource));
}

export const EGRESS_NEEDED: OperatorWarning = {
  code: 'egress_needed',
  message:
    'This image converts only once it has found its CRDs on the API server. So the webhook keeps ' +
    'its token and may reach the API server, though it is bound to no role.',
};

export function entangled({ original }: Converter): OperatorWarning {
  return {
    code: 'conversion_entangled',
    message:
      `Deployment ${original.name} both converts and runs controllers, so there is no API bundle. ` +
      'Give the arguments with which it only serves webhooks in --conversion-args, or use the API ' +
      'of a later release.',
  };
}

export const DEPENDENCIES_IGNORED: OperatorWarning = {
  code: 'dependencies_ignored',
  message:
    'The dependencies in metadata/dependencies.yaml are not followed. Name each API that the ' +
    'controller needs with --requires.',
};
