import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const BINARY = fileURLToPath(new URL('../../bin/tidegate.js', import.meta.url));
const PACKAGE = dirname(dirname(BINARY));
const MODULES = `${sep}node_modules${sep}`;

/** A command line that runs this very Tidegate from the user's shell. */
export function hint(words: string): string {
  return `${launcher()} ${words}`;
}

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function launcher(): string {
  if (isOnPath()) return 'tidegate';
  // npx finds the binary of the project around it, and those of that project's dependencies.
  const [project = PACKAGE] = PACKAGE.split(MODULES);
  const folder = process.env.INIT_CWD ?? process.cwd();
  const isInProject = `${folder}${sep}`.startsWith(`${project}${sep}`);
  return isInProject ? 'npx tidegate' : `node ${shellWord(BINARY)}`;
}

function isOnPath(): boolean {
  const found = (process.env.PATH ?? '')
    .split(delimiter)
    // npm adds these only for as long as its own command runs.
    .filter((folder) => !folder.includes(MODULES))
    .map((folder) => join(folder, 'tidegate'))
    .find((file) => existsSync(file));
  return found !== undefined && realpathSync(found) === BINARY;
}
