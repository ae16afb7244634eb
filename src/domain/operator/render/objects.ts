// What every object of an install has in common: its owner's marks, and how it is named.
import { z } from 'zod';
import { sha256 } from '../../hash.js';
import type { Manifest } from '../bundle/manifests.js';
import { API_NAMESPACE, type Slot } from '../model.js';

// Clusters keep these, and pruning goes by them: they never change.
export const LABELS = {
  package: 'tidegate/package',
  /** The namespace that the install runs in, wherever the object is. */
  namespace: 'tidegate/namespace',
  /** On the pods of a conversion webhook. */
  server: 'tidegate/conversion',
} as const;

export const MARKS = {
  cluster: 'tidegate/cluster',
  version: 'tidegate/version',
  /** On a controller's Deployments: what it manages and requires. */
  declares: 'tidegate/declares',
} as const;

export const declarationSchema = z.object({
  manages: z.array(z.string()),
  requires: z.array(z.object({ crd: z.string(), version: z.string() })),
});

export interface Owner extends Slot {
  cluster: string;
  version: string;
}

/** Others would overwrite the CA that sync fills in. */
const CA_INJECTION = /^cert-manager\.io\/|^service\.beta\.openshift\.io\/inject-cabundle$/;

export function namespaceOf({ namespace }: Slot): string {
  return namespace ?? API_NAMESPACE;
}

export function labelsOf(slot: Slot): Record<string, string> {
  return { [LABELS.package]: slot.package, [LABELS.namespace]: namespaceOf(slot) };
}

/** Without what a server or another installer has left in it. */
export function cleaned<Kind extends Manifest>(manifest: Kind): Kind {
  const { status, metadata, ...rest } = manifest;
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !CA_INJECTION.test(key),
  );
  const annotations = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  const { apiVersion, kind, ...body } = rest as Partial<Manifest>;
  const labels = metadata.labels ?? undefined;
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name, labels, annotations },
    ...body,
  } as Kind;
}

export function marked<Kind extends Manifest>(manifest: Kind, owner: Owner): Kind {
  const { metadata } = manifest;
  const marks = { [MARKS.cluster]: owner.cluster, [MARKS.version]: owner.version };
  return {
    ...manifest,
    metadata: {
      ...metadata,
      labels: {
        ...metadata.labels,
        'app.kubernetes.io/managed-by': 'tidegate',
        ...labelsOf(owner),
      },
      annotations: { ...metadata.annotations, ...marks },
    },
  };
}

export function isOwnedBy({ metadata }: Manifest, owner: Omit<Owner, 'version'>): boolean {
  const hasLabels = Object.entries(labelsOf(owner)).every(
    ([key, value]) => metadata.labels?.[key] === value,
  );
  return hasLabels && metadata.annotations?.[MARKS.cluster] === owner.cluster;
}

/** For a name outside the namespace. A namespace has no dots, so no two installs get the same. */
export function qualified(name: string, namespace: string): string {
  return `${name}.${namespace}`;
}

/** A name that a Service may have. One that has to change gets a hash, and so stays its own. */
export function asLabel(name: string): string {
  if (/^[a-z][a-z0-9-]{0,62}$/.test(name)) return name;
  const stem = name
    .toLowerCase()
    .replace(/[^a-z0-9-]/g, '-')
    .replace(/^[^a-z]/, 'x$&');
  return `${stem.slice(0, 54)}-${sha256(name).slice(0, 8)}`;
}

export function nameOf({ kind, metadata }: Manifest): string {
  return `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;
}
