import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import type { FleetExportView } from '../api/views/export.js';
import type { FleetView } from '../api/views/fleet.js';
import { distinct } from '../domain/collections.js';
import { messageOf } from '../domain/errors.js';
import { counted } from '../domain/text.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { hint, shellWord } from './hint.js';
import { collect, type ReadOptions } from './options.js';
import { confirm } from './output.js';
import { say } from './say.js';

interface ExportOptions extends ReadOptions {
  fleet?: string[];
  force?: boolean;
}

/** With a dot, so that no fleet's folder can have this name. */
const SCHEMA_FILE = '.tidegate.schema.json';
const MODELINE = `# yaml-language-server: $schema=../${SCHEMA_FILE}\n`;
const ATTRIBUTES = '# Agents get these byte for byte, so Git must not change line ends.\n* -text\n';
const SAFE_PATH = /^\w[\w.-]*(\/\w[\w.-]*)*$/;

export function addExportCommand(fleets: Command): void {
  fleets
    .command('export <folder>')
    .description('Write fleets as files from which Git can adopt them.')
    .option('--fleet <fleet>', 'only this one; repeatable', collect)
    .option('--force', 'overwrite files that exist')
    .option('--json', 'print the paths written')
    .action(exportFleets);
}

async function exportFleets(folder: string, options: ExportOptions): Promise<void> {
  const api = await connect();
  const names = distinct(options.fleet ?? (await allFleets(api)));
  const files = new Map<string, string>();
  // A sync does not look into the first, and on some disks case tells no two folders apart.
  const taken = new Set(['node_modules']);
  for (const name of names) {
    let own = name;
    while (taken.has(own.toLowerCase())) own += '_';
    taken.add(own.toLowerCase());
    for (const [file, body] of await filesOf(api, name)) files.set(join(folder, own, file), body);
  }
  if (!options.force) assertNoneExists([...files.keys()]);
  const { jsonSchemaOfFiles } = await import('../domain/gitops/schema.js');
  files.set(join(folder, SCHEMA_FILE), `${JSON.stringify(jsonSchemaOfFiles(), null, 2)}\n`);

  for (const [file, body] of files) await write(file, body);
  const written = { fleets: names, files: [...files.keys()] };
  confirm(options, written, `wrote ${counted(names.length, 'fleet')} to ${folder}`);
  say.next(`see what adopting them would do with "${hint(`plan ${shellWord(folder)}`)}"`);
}

async function allFleets(api: Api): Promise<string[]> {
  const { items } = await api.list<FleetView>('/fleets');
  if (items.length > 0) return items.map(({ name }) => name);
  throw new Failure('There is no fleet to export.', ['start from examples/gitops instead']);
}

async function filesOf(api: Api, name: string): Promise<[path: string, body: string][]> {
  const { files, masked, secrets, managed } = await api.get<FleetExportView>(
    path`/fleets/${name}/export`,
  );
  const holders = `${secrets.join(', ')} of fleet ${name}`;
  if (masked) {
    throw new Failure(`You may not see the secrets in ${holders}, so nothing was written.`, [
      'export it as an operator, an admin or one of its owners',
    ]);
  }
  if (secrets.length > 0) {
    say.warn(`there seem to be secrets in ${holders}: use references such as \${env:NAME} in Git`);
  }
  if (managed) say.warn(`Git manages fleet ${name}: this is what it serves, not what Git has`);
  const written = files.map(({ path: file, body }): [string, string] => {
    if (!SAFE_PATH.test(`${name}/${file}`)) throw new Failure(`The server named the file ${file}.`);
    return [file, file === 'fleet.yaml' ? MODELINE + body : body];
  });
  if (files.length > 1) written.push(['configs/.gitattributes', ATTRIBUTES]);
  return written;
}

function assertNoneExists(files: string[]): void {
  const existing = files.find((file) => existsSync(file));
  if (existing === undefined) return;
  throw new Failure(`${existing} exists, so nothing was written.`, [
    'choose another folder, or add --force',
  ]);
}

async function write(file: string, body: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, body);
  } catch (error) {
    throw new Failure(`Cannot write ${file} (${messageOf(error)}).`, ['choose another folder']);
  }
}
