// What a release promises, in the form that test/fixtures/released/ keeps it in.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';

const MIGRATIONS = new URL('../migrations/', import.meta.url);
const FOLDER = new URL('../test/fixtures/released/', import.meta.url);

export const RELEASED = {
  openApi: new URL('openapi.json', FOLDER),
  migrations: new URL('migrations.json', FOLDER),
};

/** By file name. Line endings do not count, since Git may convert them. */
export function migrationChecksums() {
  const checksumOf = (name) => {
    const text = readFileSync(new URL(name, MIGRATIONS), 'utf8').replaceAll('\r\n', '\n');
    return createHash('sha256').update(text).digest('hex');
  };
  const names = readdirSync(MIGRATIONS).sort();
  return Object.fromEntries(names.map((name) => [name, checksumOf(name)]));
}

export async function currentOpenApi() {
  const { openApiDocument } = await import('../dist/api/openapi.js');
  const { rawRoutes, routes } = await import('../dist/api/routes/index.js');
  return openApiDocument(routes, rawRoutes);
}

/** Without its prose, and with a line for each path and each schema. */
export function compactOpenApi(document) {
  const { paths, components, ...heading } = JSON.parse(JSON.stringify(document), withoutProse);
  const { schemas, ...otherComponents } = components;
  return `{${membersOf(heading)},
"paths":{\n${membersOf(paths)}},
"components":{${membersOf(otherComponents)},
"schemas":{\n${membersOf(schemas)}}}}\n`;
}

function withoutProse(key, value) {
  const isProse = (key === 'description' || key === 'summary') && typeof value === 'string';
  if (!isProse) return value;
  // OpenAPI requires the description of a response.
  return key === 'description' && !('type' in this) ? '' : undefined;
}

function membersOf(object) {
  const member = ([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`;
  return Object.entries(object).map(member).join(',\n');
}
