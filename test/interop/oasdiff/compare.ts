import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { compactOpenApi, RELEASED } from '../../../scripts/released.js';
import { aFolder } from '../../unit/embedded/support.js';

const moduleDirectory = fileURLToPath(new URL('.', import.meta.url));
const OASDIFF = join(moduleDirectory, '..', 'bin', 'oasdiff');

const run = (file, args) =>
  promisify(execFile)(file, args, { cwd: moduleDirectory, maxBuffer: 64 * 1024 * 1024 });

/** At the version that `go.mod` pins. */
export async function buildOasdiff() {
  const flags = ['-buildvcs=false', '-ldflags=-s -w', '-o', OASDIFF];
  await run('go', ['build', ...flags, 'github.com/oasdiff/oasdiff']);
}

/** What in `document` could break a client of the last release, errors and warnings alike. */
export async function breakingChanges(document) {
  const revised = join(aFolder(), 'openapi.json');
  await writeFile(revised, compactOpenApi(document));
  const { stdout } = await run(OASDIFF, [
    ...['breaking', fileURLToPath(RELEASED.openApi), revised],
    ...['--format=json', '--severity-levels=severities.txt', '--allow-external-refs=false'],
  ]);
  return JSON.parse(stdout)
    .filter(({ text }) => !gainsAnAlternative(text))
    .map(({ id, operation, path, text }) => `${id}: ${operation} ${path}: ${text}`);
}

/** A pattern may grow as a set of kinds may: from `^old$` to `^(old|new)$`. */
function gainsAnAlternative(text) {
  const [, before, after] = /from `\^(.+)\$` to `(.+?)`/.exec(text) ?? [];
  return after !== undefined && after.startsWith(`^(${before}|`) && after.endsWith(')$');
}
