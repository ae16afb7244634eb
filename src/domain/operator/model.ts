import semver from 'semver';
import { z } from 'zod';

/** Conversion webhooks run here, and nothing else does. */
export const API_NAMESPACE = 'tidegate-apis';

const LABEL = '[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?';

export const namespaceSchema = z
  .string()
  .regex(
    new RegExp(`^${LABEL}$`),
    'A namespace has 1 to 63 lower-case letters, digits or dashes, with no dash at either end.',
  );

/** It becomes the value of a Kubernetes label. */
export const packageSchema = z
  .string()
  .regex(
    /^(?=.{1,63}$)[a-z0-9]+(?:(?:-+|\.)[a-z0-9]+)*$/,
    'A package has 1 to 63 lower-case letters or digits, with dashes or dots between them.',
  );

export const bundleVersionSchema = z
  .string()
  .max(100)
  .refine(
    (text) => /^\d\S*$/.test(text) && semver.valid(text) !== null,
    'Write a semantic version, such as 1.2.3.',
  );

export const crdNameSchema = z
  .string()
  .max(253)
  .regex(new RegExp(`^${LABEL}(?:\\.${LABEL})+$`), 'A CRD is named like foos.example.com.');

export const apiVersionSchema = z
  .string()
  .regex(/^[a-z](?:[a-z0-9-]{0,61}[a-z0-9])?$/, 'An API version is named like v1 or v1beta1.');

export const bundleKindSchema = z.enum(['api', 'controller']);
export type BundleKind = z.infer<typeof bundleKindSchema>;

export const operatorWarningSchema = z.object({ code: z.string(), message: z.string() });
export type OperatorWarning = z.infer<typeof operatorWarningSchema>;

export const provisionSchema = z.object({
  crd: z.string(),
  served: z.array(z.string()),
  storage: z.string(),
  defined: z.array(z.string()).describe('With those that are not served.'),
});
export type Provision = z.infer<typeof provisionSchema>;

export const requirementSchema = z.object({ crd: crdNameSchema, version: apiVersionSchema });
export type Requirement = z.infer<typeof requirementSchema>;

export const conversionSchema = z.enum(['none', 'dedicated', 'extracted']);

export const bundleSummarySchema = z.object({
  kind: bundleKindSchema,
  package: z.string(),
  version: z.string(),
  provides: z.array(provisionSchema).describe('Empty for a controller.'),
  conversion: conversionSchema,
  manages: z.array(z.string()).describe('Empty for an API.'),
  requires: z.array(requirementSchema),
  warnings: z.array(operatorWarningSchema),
});

/** All that the resolver knows of a bundle. */
export type BundleSummary = z.infer<typeof bundleSummarySchema>;

export const installStateSchema = z
  .enum(['installing', 'upgrading', 'removing', 'installed', 'failed'])
  .describe('`failed` may be in the cluster, whole or in part, and so still counts as present.');
export type InstallState = z.infer<typeof installStateSchema>;

/** Where a bundle goes. A cluster has one install in each. */
export interface Slot {
  package: string;
  /** Null for the API. */
  namespace: string | null;
}

export interface Install extends BundleSummary, Slot {
  state: InstallState;
}

export const observedCrdSchema = z.strictObject({
  name: crdNameSchema,
  served: z.array(apiVersionSchema).max(100),
  storedVersions: z.array(apiVersionSchema).max(100),
  objects: z.int().min(0).nullable().describe('Null if they were not counted.'),
  installedBy: z
    .strictObject({ package: packageSchema, version: bundleVersionSchema })
    .nullish()
    .describe('The API bundle that last wrote it. Null if others installed it.'),
});
export type ObservedCrd = z.infer<typeof observedCrdSchema>;

export interface ClusterFacts {
  installs: Install[];
  crds: ObservedCrd[];
}

export function inSlot(slot: Slot): (other: Slot) => boolean {
  return (other) => other.package === slot.package && other.namespace === slot.namespace;
}

/** Builds of one version are ordered too, so that two bundles are never level. */
export function compareVersions(left: string, right: string): number {
  return semver.compareBuild(left, right);
}
