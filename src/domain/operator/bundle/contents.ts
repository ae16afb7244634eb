import { z } from 'zod';
import { packageSchema } from '../model.js';
import { parseDocument, readDocuments } from './documents.js';
import { assertInside, assertSound, invalidBundle, isDocument, type BundleFile } from './files.js';
import { CRD_KIND } from './kinds.js';
import { bindingSchema, crdSchema, csvSchema, manifestSchema } from './manifests.js';
import { serviceSchema, type Crd, type Csv, type Manifest } from './manifests.js';

export const ANNOTATIONS_FILE = 'metadata/annotations.yaml';

const PREFIX = 'operators.operatorframework.io.bundle';

export const ANNOTATIONS = {
  mediaType: `${PREFIX}.mediatype.v1`,
  package: `${PREFIX}.package.v1`,
  manifests: `${PREFIX}.manifests.v1`,
  metadata: `${PREFIX}.metadata.v1`,
} as const;

export const MEDIA_TYPES = {
  whole: 'registry+v1',
  api: 'api+v1',
  controller: 'controller+v1',
} as const;

const annotationsSchema = z.looseObject({
  annotations: z.looseObject({
    [ANNOTATIONS.mediaType]: z.string(),
    [ANNOTATIONS.package]: packageSchema,
    [ANNOTATIONS.manifests]: z.string().default('manifests/'),
  }),
});

const identitySchema = manifestSchema.extend({ metadata: csvSchema.shape.metadata });

const SCHEMAS = new Map<string, z.ZodType<Manifest>>([
  ['Service', serviceSchema],
  ['RoleBinding', bindingSchema],
  ['ClusterRoleBinding', bindingSchema],
]);

export interface Heading {
  mediaType: string;
  package: string;
  /** The folder, without a slash at its end. */
  manifests: string;
}

/** What bundles of all three media types hold. */
export interface Contents {
  package: string;
  csv: Csv;
  crds: Crd[];
  others: Manifest[];
}

export function readHeading(files: BundleFile[]): Heading {
  const { annotations } = readMetadata(files, ANNOTATIONS_FILE, annotationsSchema);
  const manifests = annotations[ANNOTATIONS.manifests].replace(/^\.\/|\/$/g, '');
  assertInside(manifests);
  const mediaType = annotations[ANNOTATIONS.mediaType];
  return { mediaType, package: annotations[ANNOTATIONS.package], manifests };
}

export function readMetadata<Schema extends z.ZodType>(
  files: BundleFile[],
  path: string,
  schema: Schema,
): z.output<Schema> {
  const file = files.find((each) => each.path === path);
  if (file) return parseDocument(schema, readDocuments(file)[0], path);
  const remedy = 'Give the whole bundle, from the folder that holds manifests/ and metadata/.';
  throw invalidBundle(path, 'This file is missing.', remedy);
}

/** `checkHeading` refuses a bundle of the wrong type before its manifests are parsed. */
export function readContents(
  files: BundleFile[],
  checkHeading: (heading: Heading) => void,
): Contents & Heading {
  assertSound(files);
  const heading = readHeading(files);
  checkHeading(heading);
  const csvs: Csv[] = [];
  const crds: Crd[] = [];
  const others: Manifest[] = [];
  const seen = new Set<string>();
  for (const file of files) {
    const { path } = file;
    if (!path.startsWith(`${heading.manifests}/`) || !isDocument(path)) continue;
    for (const document of readDocuments(file)) {
      const { kind, metadata } = parseDocument(identitySchema, document, path);
      const name = `${kind} ${metadata.name}`;
      if (seen.has(name)) throw invalidBundle(path, `${name} is defined twice.`, 'Remove one.');
      seen.add(name);
      if (kind === 'ClusterServiceVersion') csvs.push(parseDocument(csvSchema, document, path));
      else if (kind === CRD_KIND.kind) crds.push(parseCrd(document, path));
      else others.push(parseDocument(SCHEMAS.get(kind) ?? manifestSchema, document, path));
    }
  }
  crds.sort((left, right) => (left.metadata.name < right.metadata.name ? -1 : 1));
  return { ...heading, csv: theCsv(csvs, heading), crds, others };
}

function parseCrd(document: unknown, path: string): Crd {
  const crd = parseDocument(crdSchema, document, path);
  const name = `${crd.spec.names.plural}.${crd.spec.group}`;
  if (crd.metadata.name === name) return crd;
  const problem = `CRD ${crd.metadata.name} is not named after its plural and its group.`;
  throw invalidBundle(path, problem, 'Make the three agree.');
}

function theCsv(csvs: Csv[], { manifests }: Heading): Csv {
  const [csv] = csvs;
  if (!csv || csvs.length > 1) {
    const problem = `It holds ${csvs.length} ClusterServiceVersions.`;
    throw invalidBundle(manifests, problem, 'A bundle has exactly one.');
  }
  const deployments = csv.spec.install.spec.deployments.map(({ name }) => name);
  const twice = deployments.find((name, index) => deployments.indexOf(name) !== index);
  if (twice) throw invalidBundle(manifests, `Deployment ${twice} is defined twice.`, 'Remove one.');
  const lost = csv.spec.webhookdefinitions.find(
    ({ deploymentName }) => !deployments.includes(deploymentName),
  );
  if (!lost) return csv;
  throw invalidBundle(
    manifests,
    `Webhook ${lost.generateName} names Deployment ${lost.deploymentName}, which the bundle lacks.`,
    'Correct its deploymentName in the ClusterServiceVersion.',
  );
}
