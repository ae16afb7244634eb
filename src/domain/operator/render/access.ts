// A controller's permissions, narrowed to its namespace.
import { distinct, groupBy } from '../../collections.js';
import type { Bundle } from '../bundle/bundle.js';
import { RBAC } from '../bundle/kinds.js';
import type { Manifest, Rule } from '../bundle/manifests.js';
import { READING } from '../bundle/traits.js';
import { qualified } from './objects.js';

/** All that stays cluster-wide, of what the bundle asks for. */
const CLUSTER_WIDE = [
  { group: 'authentication.k8s.io', resource: 'tokenreviews', verbs: ['create'] },
  { group: 'authorization.k8s.io', resource: 'subjectaccessreviews', verbs: ['create'] },
  { group: '', resource: 'namespaces', verbs: READING },
  { group: 'config.openshift.io', resource: undefined, verbs: READING },
];

export function accessOf({ package: name, csv, traits }: Bundle, namespace: string): Manifest[] {
  const { permissions, clusterPermissions } = csv.spec.install.spec;
  const all = groupBy([...permissions, ...clusterPermissions], (each) => each.serviceAccountName);
  return [...all].flatMap(([account, granted]) => {
    const role = `${name}:${account}`;
    const subject = { kind: 'ServiceAccount', name: account, namespace };
    const local = granted.flatMap(({ rules }) => rules).flatMap(localPartOf);
    const asked = clusterPermissions
      .filter(({ serviceAccountName }) => serviceAccountName === account)
      .flatMap(({ rules }) => rules);
    const elsewhere = [...groupBy(traits.grants, (grant) => grant.namespace)];
    return [
      ...bound({ name: role, namespace }, local, subject),
      ...bound({ name: qualified(role, namespace) }, asked.flatMap(clusterWidePartOf), subject),
      ...elsewhere.flatMap(([other, grants]) => {
        const rules = grants.flatMap((grant) => grant.rules);
        return bound({ name: qualified(role, namespace), namespace: other }, rules, subject);
      }),
    ];
  });
}

function bound(metadata: Manifest['metadata'], rules: Rule[], subject: object): Manifest[] {
  if (rules.length === 0) return [];
  const kind = metadata.namespace ? 'Role' : 'ClusterRole';
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind, name: metadata.name };
  return [
    { apiVersion: RBAC, kind, metadata, rules },
    { apiVersion: RBAC, kind: `${kind}Binding`, metadata, roleRef, subjects: [subject] },
  ];
}

/** RBAC takes a Namespace to be inside itself, so a Role could let it drop its Pod Security labels. */
function localPartOf(rule: Rule): Rule[] {
  const { apiGroups, resources = [], verbs } = rule;
  const isNamespace = (resource: string): boolean =>
    covers(apiGroups, '') && /^namespaces(\/|$)/.test(resource);
  const reading = READING.filter((verb) => covers(verbs, verb));
  return [
    { ...rule, resources: resources.filter((each) => !isNamespace(each)) },
    { ...rule, resources: resources.filter(isNamespace), verbs: reading },
  ].filter((part) => part.resources.length > 0 && part.verbs.length > 0);
}

function clusterWidePartOf(rule: Rule): Rule[] {
  const { apiGroups, resources = [], nonResourceURLs, verbs } = rule;
  if (covers(nonResourceURLs, '/version') && covers(verbs, 'get')) {
    return [{ nonResourceURLs: ['/version'], verbs: ['get'] }];
  }
  return CLUSTER_WIDE.flatMap(({ group, resource, verbs: allowed }) => {
    const kept = allowed.filter((verb) => covers(verbs, verb));
    const isAsked = covers(apiGroups, group) && (!resource || covers(resources, resource));
    if (!isAsked || kept.length === 0) return [];
    const named = resource ? [resource] : distinct(resources);
    return { ...rule, apiGroups: [group], resources: named, verbs: kept };
  });
}

function covers(list: string[] | undefined, item: string): boolean {
  return !!list?.some((each) => each === item || each === '*');
}
