// An API bundle or a controller bundle, to and from its files.
import { distinct } from '../../collections.js';
import type { DomainError } from '../../errors.js';
import type { BundleKind, BundleSummary, Provision } from '../model.js';
import { ANNOTATIONS, ANNOTATIONS_FILE, MEDIA_TYPES } from './contents.js';
import { readContents, readMetadata, type Contents, type Heading } from './contents.js';
import { writeDocument } from './documents.js';
import { FIELDS_FILE, fieldsOf, fieldsSchema, type Fields } from './fields.js';
import { invalidBundle, type BundleFile } from './files.js';
import { bundleKindOf } from './kinds.js';
import { isConversion, type Crd, type Manifest } from './manifests.js';
import { TRAITS_FILE, traitsSchema, type Traits } from './traits.js';

export interface Bundle extends Contents {
  kind: BundleKind;
  traits: Traits;
  /** Those that an API serves, or that a controller was built for. */
  fields: Fields;
}

/** Its webhook may need these. Anything else could give that access, or open its network. */
export const API_COMPANIONS = ['ConfigMap', 'Secret'];

const SPLIT_AGAIN = 'Make it again with "tidegate operators split".';

export function readBundle(files: BundleFile[]): Bundle {
  const { mediaType, manifests, ...contents } = readContents(files, assertSplit);
  const kind = mediaType === MEDIA_TYPES.api ? 'api' : 'controller';
  const traits = readMetadata(files, TRAITS_FILE, traitsSchema);
  const fields =
    kind === 'api' ? fieldsOf(contents.crds) : readMetadata(files, FIELDS_FILE, fieldsSchema);
  const problem = kind === 'api' ? faultOfApi(contents) : faultOfController(contents);
  if (problem) throw invalidBundle(manifests, problem, SPLIT_AGAIN);
  return { ...contents, kind, traits, fields };
}

function assertSplit({ mediaType }: Heading): void {
  if (mediaType === MEDIA_TYPES.api || mediaType === MEDIA_TYPES.controller) return;
  throw wrongMediaType(
    mediaType,
    'Run "tidegate operators split" on a registry+v1 bundle, and give one of the two that it writes.',
  );
}

export function wrongMediaType(mediaType: string, remedy: string): DomainError {
  return invalidBundle(ANNOTATIONS_FILE, `Its media type is ${mediaType.slice(0, 100)}.`, remedy);
}

function faultOfApi({ csv, crds, others }: Contents): string | undefined {
  const { install, webhookdefinitions: webhooks } = csv.spec;
  const { deployments, permissions, clusterPermissions } = install.spec;
  const converted = webhooks.flatMap(({ conversionCRDs = [] }) => conversionCRDs);
  const stray = others.find((each) => !API_COMPANIONS.includes(bundleKindOf(each)?.kind ?? ''));
  const unconverted = crds.find(
    ({ metadata, spec }) =>
      spec.conversion?.strategy === 'Webhook' && !converted.includes(metadata.name),
  );
  if (crds.length === 0) return 'This API bundle holds no CRD.';
  if (stray) return `An API bundle cannot hold a ${stray.kind}.`;
  if (unconverted) return `No webhook converts ${unconverted.metadata.name}.`;
  if (permissions.length + clusterPermissions.length > 0)
    return 'An API bundle has no permissions.';
  if (!webhooks.every(isConversion)) return 'An API bundle has no admission webhooks.';
  const idle = deployments.find(
    ({ name }) => !webhooks.some((each) => each.deploymentName === name),
  );
  return idle && `Deployment ${idle.name} serves no conversion.`;
}

function faultOfController({ csv, crds, others }: Contents): string | undefined {
  const { owned, required } = csv.spec.customresourcedefinitions;
  const stray = others.find((each) => !bundleKindOf(each));
  if (crds.length > 0) return 'A controller bundle holds no CRDs.';
  if (stray) return `A controller bundle cannot hold a ${stray.kind}.`;
  if (csv.spec.webhookdefinitions.some(isConversion))
    return 'A controller bundle has no conversion.';
  const unbound = owned.find(({ name }) => !required.some((each) => each.name === name));
  return unbound && `It manages ${unbound.name}, but requires no version of it.`;
}

export function summarize({ kind, csv, crds, traits, ...bundle }: Bundle): BundleSummary {
  const { owned, required } = csv.spec.customresourcedefinitions;
  const isApi = kind === 'api';
  return {
    kind,
    package: bundle.package,
    version: csv.spec.version,
    provides: crds.map(provisionOf),
    conversion: traits.conversion,
    manages: isApi ? [] : distinct(owned.map(({ name }) => name)),
    requires: isApi ? [] : required.map(({ name, version }) => ({ crd: name, version })),
    warnings: traits.warnings,
  };
}

export function provisionOf({ metadata, spec: { versions } }: Crd): Provision {
  return {
    crd: metadata.name,
    served: versions.filter(({ served }) => served).map(({ name }) => name),
    storage: versions.find(({ storage }) => storage)?.name ?? '',
    defined: versions.map(({ name }) => name),
  };
}

export function writeBundle(bundle: Bundle): BundleFile[] {
  const { kind, csv, crds, others, traits, fields } = bundle;
  const annotations = {
    [ANNOTATIONS.mediaType]: MEDIA_TYPES[kind],
    [ANNOTATIONS.package]: bundle.package,
    [ANNOTATIONS.manifests]: 'manifests/',
    [ANNOTATIONS.metadata]: 'metadata/',
  };
  const { conversion, conversionNeedsApiServer, warnings, ...ofController } = traits;
  const own = kind === 'api' ? { conversion, conversionNeedsApiServer } : ofController;
  const taken = new Set<string>();
  return [
    { path: ANNOTATIONS_FILE, body: writeDocument({ annotations }) },
    { path: TRAITS_FILE, body: writeDocument({ ...own, warnings }) },
    ...(kind === 'api' ? [] : [{ path: FIELDS_FILE, body: `${JSON.stringify(fields)}\n` }]),
    ...[csv, ...crds, ...others].map((each) => ({
      path: freePathFor(each, taken),
      body: writeDocument(each),
    })),
  ];
}

/** Some file systems ignore case, and allow neither colons nor long names. */
function freePathFor({ kind, metadata }: Manifest, taken: Set<string>): string {
  const name = metadata.name.replaceAll(':', '-').slice(0, 150);
  const stem = `manifests/${name}.${kind}`.toLowerCase();
  const path = taken.has(`${stem}.yaml`) ? `${stem}.${taken.size}.yaml` : `${stem}.yaml`;
  taken.add(path);
  return path;
}
