import { distinct } from '../../collections.js';
import { API_COMPANIONS, provisionOf, wrongMediaType, type Bundle } from '../bundle/bundle.js';
import { MEDIA_TYPES, readContents, type Contents, type Heading } from '../bundle/contents.js';
import { fieldsOf } from '../bundle/fields.js';
import { invalidBundle, type BundleFile } from '../bundle/files.js';
import { bundleKindOf } from '../bundle/kinds.js';
import { isConversion, selects } from '../bundle/manifests.js';
import type { Crd, Csv, Deployment, Manifest, Webhook } from '../bundle/manifests.js';
import { traitsSchema } from '../bundle/traits.js';
import type { OperatorWarning, Requirement } from '../model.js';
import { cleaned } from '../render/objects.js';
import { conversionWebhooksOf, convertersOf, type Converter } from './conversion.js';
import { knowledgeOf, type Knowledge } from './known-operators.js';
import { controllerWarnings, DEPENDENCIES_IGNORED, EGRESS_NEEDED, entangled } from './warnings.js';

export interface SplitOptions {
  conversionArgs?: string[];
  /** Besides the storage versions of the CRDs that it owns. */
  requires?: Requirement[];
}

export interface Split {
  api: Bundle | null;
  controller: Bundle;
  warnings: OperatorWarning[];
}

export function splitBundle(files: BundleFile[], options: SplitOptions = {}): Split {
  const contents = readContents(files, assertWhole);
  const known = knowledgeOf(contents.package, contents.csv.spec.version);
  const webhooks = conversionWebhooksOf(contents);
  const args = { given: options.conversionArgs, known: known.conversionArgs };
  const converters = convertersOf(contents, webhooks, args);
  const stuck = converters.filter(({ copy }) => !copy);
  const hasApi = contents.crds.length > 0 && stuck.length === 0;

  const api = hasApi ? apiOf(contents, webhooks, converters, known) : null;
  const controller = controllerOf(contents, converters, options.requires ?? [], known);
  const hasDependencies = files.some(({ path }) => path === 'metadata/dependencies.yaml');
  const warnings = [
    ...stuck.map(entangled),
    ...(api?.traits.warnings ?? []),
    ...controller.traits.warnings,
    ...(hasDependencies ? [DEPENDENCIES_IGNORED] : []),
  ];
  return { api, controller, warnings };
}

function assertWhole({ mediaType }: Heading): void {
  if (mediaType === MEDIA_TYPES.whole) return;
  throw wrongMediaType(mediaType, `Only a ${MEDIA_TYPES.whole} bundle can be split.`);
}

function apiOf(
  contents: Contents,
  webhooks: Webhook[],
  converters: Converter[],
  known: Knowledge,
): Bundle {
  const { csv, crds, others } = contents;
  const deployments = converters.flatMap(({ copy }) => copy ?? []);
  const isExtracted = converters.some(({ isShared }) => isShared);
  const needsApiServer = converters.length > 0 && !!known.conversionNeedsApiServer;
  const pods = JSON.stringify(deployments.map(({ spec }) => spec.template.spec));
  const isMentioned = ({ kind, metadata }: Manifest): boolean =>
    API_COMPANIONS.includes(kind) && pods.includes(`"${metadata.name}"`);
  const isConverted = ({ metadata }: Crd): boolean =>
    webhooks.some((each) => each.conversionCRDs?.includes(metadata.name));
  const owned = crds.map((crd) => ({ name: crd.metadata.name, version: provisionOf(crd).storage }));
  return {
    kind: 'api',
    package: contents.package,
    csv: {
      apiVersion: csv.apiVersion,
      kind: csv.kind,
      metadata: { name: csv.metadata.name },
      spec: {
        version: csv.spec.version,
        customresourcedefinitions: { owned, required: [] },
        install: { spec: { deployments, permissions: [], clusterPermissions: [] } },
        installModes: [],
        webhookdefinitions: webhooks,
      },
    },
    crds: crds.map((crd) => cleaned(isConverted(crd) ? crd : withoutConversion(crd))),
    others: others.filter(isMentioned).map(cleaned),
    traits: traitsSchema.parse({
      conversion: isExtracted ? 'extracted' : converters.length > 0 ? 'dedicated' : 'none',
      conversionNeedsApiServer: needsApiServer,
      warnings: needsApiServer ? [EGRESS_NEEDED] : [],
    }),
    fields: fieldsOf(crds),
  };
}

/** Scaffolding leaves a webhook in CRDs that have one version, and so nothing to convert. */
function withoutConversion(crd: Crd): Crd {
  return { ...crd, spec: { ...crd.spec, conversion: undefined } };
}

function controllerOf(
  contents: Contents,
  converters: Converter[],
  extra: Requirement[],
  known: Knowledge,
): Bundle {
  const { csv, crds, others } = contents;
  const admission = csv.spec.webhookdefinitions.filter((each) => !isConversion(each));
  const moved = converters
    .filter(({ isShared }) => !isShared)
    .map(({ original }) => original)
    .filter(({ name }) => !admission.some(({ deploymentName }) => deploymentName === name));
  const install = without(csv.spec.install, moved);
  const required = requirementsOf(contents, extra);
  const isForMoved = (manifest: Manifest): boolean =>
    moved.some((each) => isFor(manifest, each)) &&
    !install.spec.deployments.some((each) => isFor(manifest, each));
  const leftOut = others.filter((each) => !bundleKindOf(each));
  const fields = Object.entries(fieldsOf(crds)).filter(([key]) =>
    required.some(({ name, version }) => key === `${name}/${version}`),
  );
  return {
    kind: 'controller',
    package: contents.package,
    csv: {
      ...csv,
      spec: {
        ...csv.spec,
        customresourcedefinitions: { owned: csv.spec.customresourcedefinitions.owned, required },
        install,
        webhookdefinitions: admission,
      },
    },
    crds: [],
    others: others.filter((each) => bundleKindOf(each) && !isForMoved(each)).map(cleaned),
    traits: traitsSchema.parse({
      watch: known.watch,
      needsCertificate: converters
        .filter(({ isShared }) => isShared)
        .map(({ original }) => original.name),
      grants: known.grants,
      warnings: controllerWarnings(contents, leftOut, known),
    }),
    fields: Object.fromEntries(fields),
  };
}

/** Also without the permissions of accounts that only they used. */
function without(install: Csv['spec']['install'], moved: Deployment[]): Csv['spec']['install'] {
  const accountsOf = (some: Deployment[]): (string | undefined)[] =>
    some.map(({ spec }) => spec.template.spec.serviceAccountName);
  const deployments = install.spec.deployments.filter((each) => !moved.includes(each));
  const isKept = ({ serviceAccountName: name }: { serviceAccountName: string }): boolean =>
    accountsOf(deployments).includes(name) || !accountsOf(moved).includes(name);
  const permissions = install.spec.permissions.filter(isKept);
  const clusterPermissions = install.spec.clusterPermissions.filter(isKept);
  return { ...install, spec: { deployments, permissions, clusterPermissions } };
}

/** Whether it is a Service or a disruption budget of these pods. */
function isFor({ kind, spec }: Manifest, deployment: Deployment): boolean {
  const { selector } = (spec ?? {}) as { selector?: { matchLabels?: Record<string, string> } };
  if (kind === 'PodDisruptionBudget') return selects(selector?.matchLabels, deployment);
  return kind === 'Service' && selects(selector as Record<string, string>, deployment);
}

/** Admission rules never count: they may name versions that no CRD serves. */
function requirementsOf(
  { csv, crds }: Contents,
  extra: Requirement[],
): { name: string; version: string }[] {
  const { owned, required } = csv.spec.customresourcedefinitions;
  const provisions = crds.map(provisionOf);
  const stored = distinct(owned.map(({ name }) => name)).map((name) => {
    const provision = provisions.find(({ crd }) => crd === name);
    if (provision) return { name, version: provision.storage };
    const problem = `The ClusterServiceVersion owns CRD ${name}, which the bundle lacks.`;
    throw invalidBundle(undefined, problem, 'Add that CRD to its manifests.');
  });
  const all = [
    ...stored,
    ...required,
    ...extra.map(({ crd, version }) => ({ name: crd, version })),
  ];
  for (const { name, version } of all) {
    const served = provisions.find(({ crd }) => crd === name)?.served;
    if (!served || served.includes(version)) continue;
    const problem = `The controller would require ${name}/${version}, which its own CRD does not serve.`;
    throw invalidBundle(undefined, problem, 'Serve that version, or require another.');
  }
  return [...new Map(all.map((each) => [`${each.name}/${each.version}`, each])).values()];
}
