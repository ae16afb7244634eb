export interface Kind {
  apiVersion: string;
  kind: string;
  isClusterScoped?: boolean;
  /** A cluster may lack it. */
  isOptional?: boolean;
}

export const RBAC = 'rbac.authorization.k8s.io/v1';
export const ADMISSION = 'admissionregistration.k8s.io/v1';
export const CRD_KIND = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
export const DEPLOYMENT_KIND = { apiVersion: 'apps/v1', kind: 'Deployment' };

const CONSOLE_KINDS = ['YAMLSample', 'QuickStart', 'CLIDownload', 'Link', 'Plugin'];

/** What a registry+v1 bundle may hold besides its CRDs and its ClusterServiceVersion. */
const BUNDLE_KINDS: Kind[] = [
  { apiVersion: 'v1', kind: 'Service' },
  { apiVersion: RBAC, kind: 'RoleBinding' },
  { apiVersion: RBAC, kind: 'ClusterRoleBinding', isClusterScoped: true },
  { apiVersion: RBAC, kind: 'Role' },
  { apiVersion: RBAC, kind: 'ClusterRole', isClusterScoped: true },
  { apiVersion: 'v1', kind: 'ConfigMap' },
  { apiVersion: 'v1', kind: 'Secret' },
  { apiVersion: 'v1', kind: 'ServiceAccount' },
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' },
  { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' },
  { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', isClusterScoped: true },
  { apiVersion: 'autoscaling.k8s.io/v1', kind: 'VerticalPodAutoscaler', isOptional: true },
  ...['PrometheusRule', 'ServiceMonitor', 'PodMonitor'].map((kind) => ({
    apiVersion: 'monitoring.coreos.com/v1',
    kind,
    isOptional: true,
  })),
  ...CONSOLE_KINDS.map((kind) => ({
    apiVersion: 'console.openshift.io/v1',
    kind: `Console${kind}`,
    isClusterScoped: true,
    isOptional: true,
  })),
];

/** All that an install can have but CRDs. Admission goes first, or it would outlive its server. */
export const PRUNED_KINDS: Kind[] = [
  { apiVersion: ADMISSION, kind: 'MutatingWebhookConfiguration', isClusterScoped: true },
  { apiVersion: ADMISSION, kind: 'ValidatingWebhookConfiguration', isClusterScoped: true },
  DEPLOYMENT_KIND,
  ...BUNDLE_KINDS,
];

export function bundleKindOf({ apiVersion, kind }: Kind): Kind | undefined {
  const [group] = apiVersion.split('/');
  return BUNDLE_KINDS.find((each) => each.kind === kind && each.apiVersion.split('/')[0] === group);
}
