import { z } from 'zod';
import { addBundle, deleteBundle } from '../../commands/operators/catalog.js';
import { bundleKindSchema, compareVersions } from '../../domain/operator/model.js';
import { getBundle, readCatalog, type CatalogEntry } from '../../store/operator-bundles.js';
import { mapPage, pageThrough } from '../../store/paging.js';
import { changeRoute, readRoute } from '../route.js';
import { pageOf, pageQuery } from '../schemas.js';
import { operatorBundleOf, operatorBundleSchema } from '../views/operator.js';

function byPackageAndVersion(left: CatalogEntry, right: CatalogEntry): number {
  return (
    left.package.localeCompare(right.package) ||
    compareVersions(right.version, left.version) ||
    left.kind.localeCompare(right.kind)
  );
}

export const operatorBundleRoutes = [
  readRoute({
    path: '/operator-bundles',
    summary: 'List the catalog by package, newest version first',
    permission: 'read',
    query: { package: z.string().optional(), kind: bundleKindSchema.optional(), ...pageQuery },
    response: pageOf(operatorBundleSchema),
    async handle({ db, query }) {
      const catalog = (await readCatalog(db, query)).sort(byPackageAndVersion);
      return mapPage(pageThrough(catalog, query), operatorBundleOf);
    },
  }),

  readRoute({
    path: '/operator-bundles/:id',
    summary: 'Show an API bundle or a controller bundle',
    permission: 'read',
    response: operatorBundleSchema,
    handle: async ({ db, params }) => operatorBundleOf(await getBundle(db, params)),
  }),

  changeRoute({
    method: 'post',
    path: '/operator-bundles',
    summary: 'Add one of the bundles that `operators split` writes to the catalog',
    permission: 'administer',
    action: 'operator_bundle.create',
    status: 201,
    body: {
      files: z
        .array(z.strictObject({ path: z.string(), body: z.string() }))
        .describe('Paths start at the bundle, such as metadata/annotations.yaml.'),
      replace: z
        .boolean()
        .optional()
        .describe('That of the same version, if only failed installs use it.'),
    },
    response: operatorBundleSchema,
    handle: async ({ tx, body, inspector }) =>
      operatorBundleOf(await addBundle(tx, body, inspector)),
  }),

  changeRoute({
    method: 'delete',
    path: '/operator-bundles/:id',
    summary: 'Delete a bundle that no cluster and no plan uses',
    permission: 'administer',
    action: 'operator_bundle.delete',
    status: 204,
    response: z.void(),
    handle: ({ tx, params }) => deleteBundle(tx, params.id),
  }),
];
