// The parts of Kubernetes objects that Tidegate reads. All other fields pass through as they are.
import { z } from 'zod';
import { apiVersionSchema, bundleVersionSchema, crdNameSchema } from '../model.js';

/** Go's tools write `null` for an empty list. */
function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((list) => list ?? [], z.array(item));
}

const strings = z.array(z.string());
const labels = z.record(z.string(), z.string());
const port = z.union([z.int(), z.string()]);

/** RBAC allows colons and capitals too. */
const nameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.:-]{0,252}$/, 'This is not a name that Kubernetes takes.');

const metadataSchema = z.looseObject({
  labels: labels.nullish(),
  annotations: labels.nullish(),
});

export const manifestSchema = z.looseObject({
  apiVersion: z.string().regex(/^([a-z0-9][a-z0-9.-]*\/)?v[a-z0-9]+$/, 'Write it like apps/v1.'),
  kind: z.string().regex(/^[A-Za-z0-9]{1,63}$/, 'Write it like ConfigMap.'),
  metadata: metadataSchema.extend({ name: nameSchema, namespace: z.string().nullish() }),
});
export type Manifest = z.infer<typeof manifestSchema>;

const clientConfigSchema = z.looseObject({
  service: z
    .looseObject({ name: z.string(), path: z.string().optional(), port: z.int().optional() })
    .optional(),
});

export const crdSchema = manifestSchema.extend({
  apiVersion: z.literal(
    'apiextensions.k8s.io/v1',
    'Only apiextensions.k8s.io/v1 is served since Kubernetes 1.22.',
  ),
  metadata: manifestSchema.shape.metadata.extend({ name: crdNameSchema }),
  spec: z.looseObject({
    group: z.string(),
    names: z.looseObject({ kind: z.string(), plural: z.string() }),
    scope: z.enum(['Namespaced', 'Cluster']),
    versions: z
      .array(
        z.looseObject({
          name: apiVersionSchema,
          served: z.boolean(),
          storage: z.boolean(),
          schema: z.looseObject({ openAPIV3Schema: z.unknown().optional() }).optional(),
        }),
      )
      .max(100)
      .refine(
        (versions) => versions.filter(({ storage }) => storage).length === 1,
        'Exactly one version must have storage: true.',
      ),
    conversion: z
      .looseObject({
        strategy: z.string().optional(),
        webhook: z
          .looseObject({
            clientConfig: clientConfigSchema.optional(),
            conversionReviewVersions: strings.optional(),
          })
          .optional(),
      })
      .optional(),
  }),
});
export type Crd = z.infer<typeof crdSchema>;

export const ruleSchema = z.looseObject({
  apiGroups: strings.optional(),
  resources: strings.optional(),
  nonResourceURLs: strings.optional(),
  verbs: strings,
});
export type Rule = z.infer<typeof ruleSchema>;

const containerSchema = z.looseObject({
  name: z.string(),
  args: strings.nullish(),
  command: strings.nullish(),
  env: z
    .array(z.looseObject({ name: z.string() }))
    // The last of a name counts, and server-side apply refuses repeats.
    .transform((all) => [...new Map(all.map((each) => [each.name, each])).values()])
    .nullish(),
  ports: z.array(z.looseObject({ containerPort: z.int(), name: z.string().optional() })).nullish(),
  volumeMounts: z.array(z.looseObject({ name: z.string(), mountPath: z.string() })).nullish(),
});
export type Container = z.infer<typeof containerSchema>;

const podSchema = z.looseObject({
  containers: z.array(containerSchema).min(1),
  initContainers: z.array(containerSchema).nullish(),
  serviceAccountName: nameSchema.optional(),
  volumes: z
    .array(
      z.looseObject({
        name: z.string(),
        secret: z.looseObject({ secretName: nameSchema }).optional(),
      }),
    )
    .nullish(),
});
export type Pod = z.infer<typeof podSchema>;

const deploymentSchema = z.looseObject({
  name: nameSchema,
  label: labels.nullish(),
  spec: z.looseObject({
    selector: z.looseObject({ matchLabels: labels.optional() }),
    template: z.looseObject({ metadata: metadataSchema.optional(), spec: podSchema }),
  }),
});
export type Deployment = z.infer<typeof deploymentSchema>;

const webhookSchema = z.looseObject({
  type: z.enum(['ConversionWebhook', 'MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook']),
  generateName: z.string(),
  deploymentName: z.string(),
  containerPort: z.int().default(443),
  targetPort: port.optional(),
  webhookPath: z.string().optional(),
  admissionReviewVersions: strings.default(['v1']),
  conversionCRDs: strings.optional(),
  objectSelector: z.looseObject({ matchExpressions: z.array(z.unknown()).optional() }).optional(),
  rules: z
    .array(z.looseObject({ apiGroups: strings.optional(), scope: z.string().optional() }))
    .optional(),
});
export type Webhook = z.infer<typeof webhookSchema>;

const permissionSchema = z.looseObject({
  serviceAccountName: nameSchema,
  rules: listOf(ruleSchema),
});

const describedCrdSchema = z.looseObject({ name: crdNameSchema, version: apiVersionSchema });

export const csvSchema = manifestSchema.extend({
  // It is never applied, so its annotations may be anything.
  metadata: z.looseObject({ name: nameSchema }),
  spec: z.looseObject({
    version: bundleVersionSchema,
    customresourcedefinitions: z
      .looseObject({
        owned: listOf(describedCrdSchema.partial({ version: true })),
        required: listOf(describedCrdSchema),
      })
      .default({ owned: [], required: [] }),
    apiservicedefinitions: z
      .looseObject({
        owned: z
          .array(z.unknown())
          .max(0, 'An aggregated API server cannot be shared by controllers in several namespaces.')
          .nullish(),
      })
      .nullish(),
    install: z.looseObject({
      spec: z.looseObject({
        deployments: listOf(deploymentSchema),
        permissions: listOf(permissionSchema),
        clusterPermissions: listOf(permissionSchema),
      }),
    }),
    installModes: listOf(z.looseObject({ type: z.string(), supported: z.boolean() })),
    webhookdefinitions: listOf(webhookSchema),
  }),
});

/** A ClusterServiceVersion. */
export type Csv = z.infer<typeof csvSchema>;

export const serviceSchema = manifestSchema.extend({
  spec: z.looseObject({
    selector: labels.optional(),
    ports: listOf(z.looseObject({ port: z.int(), targetPort: port.optional() })),
  }),
});

export const bindingSchema = manifestSchema.extend({
  roleRef: z.looseObject({ kind: z.string(), name: z.string() }),
  subjects: listOf(
    z.looseObject({ kind: z.string(), name: z.string(), namespace: z.string().optional() }),
  ),
});

export function isConversion({ type }: Webhook): boolean {
  return type === 'ConversionWebhook';
}

export function podLabelsOf({ spec }: Deployment): Record<string, string> {
  return spec.template.metadata?.labels ?? {};
}

export function selects(selector: Record<string, string> | undefined, target: Deployment): boolean {
  const pairs = Object.entries(selector ?? {});
  return pairs.length > 0 && pairs.every(([key, value]) => podLabelsOf(target)[key] === value);
}

export function withPod(deployment: Deployment, pod: Pod): Deployment {
  const { spec } = deployment;
  return { ...deployment, spec: { ...spec, template: { ...spec.template, spec: pod } } };
}
