import { z } from 'zod';
import type { Crd } from './manifests.js';

export const FIELDS_FILE = 'metadata/fields.json';

/** By `crd/version`, the paths of its fields, such as `.spec.ports[].name`. */
export const fieldsSchema = z.record(z.string(), z.array(z.string()));
export type Fields = z.infer<typeof fieldsSchema>;

/** Ends the path of a field that keeps whatever it is given. */
const ANYTHING = '.*';
/** Bounds what a schema with long names at a great depth can cost. */
const LONGEST_PATH = 300;

export function fieldsOf(crds: Crd[]): Fields {
  const entries = crds.flatMap(({ metadata, spec }) =>
    spec.versions.map(({ name, schema }) => [
      `${metadata.name}/${name}`,
      pathsUnder(schema?.openAPIV3Schema, ''),
    ]),
  );
  return Object.fromEntries(entries) as Fields;
}

function pathsUnder(schema: unknown, path: string): string[] {
  if (typeof schema !== 'object' || schema === null || path.length > LONGEST_PATH) return [];
  const { properties, items, additionalProperties, ...rest } = schema as Record<string, unknown>;
  const named = Object.entries(typeof properties === 'object' && properties ? properties : {});
  const isOpen = rest['x-kubernetes-preserve-unknown-fields'] === true;
  return [
    ...(isOpen ? [path + ANYTHING] : []),
    ...named.flatMap(([name, field]) => [
      `${path}.${name}`,
      ...pathsUnder(field, `${path}.${name}`),
    ]),
    ...pathsUnder(items, `${path}[]`),
    ...pathsUnder(additionalProperties, `${path}{}`),
  ];
}

/** The outermost of `wanted` that an API server would drop under the schema `offered`. */
export function missingFields(wanted: string[], offered: string[]): string[] {
  const kept = new Set(offered);
  const isLost = (path: string): boolean => {
    const ancestors = [...path.matchAll(/[.[{]/g)].map(({ index }) => path.slice(0, index));
    if (kept.has(path) || ancestors.some((each) => kept.has(each + ANYTHING))) return false;
    const parent = path.slice(0, path.lastIndexOf('.')).replace(/(\[\]|\{\})+$/, '');
    return parent === '' || kept.has(parent);
  };
  return wanted.filter((path) => !path.endsWith(ANYTHING) && isLost(path));
}
