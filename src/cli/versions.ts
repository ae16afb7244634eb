import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Command } from 'commander';
import type { DiffView, VersionView } from '../api/views/version.js';
import type { Coverage } from '../domain/build/coverage.js';
import type { ConfigFile } from '../domain/config/dialect.js';
import { messageOf } from '../domain/errors.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { printCoverage } from './coverage-display.js';
import { printPatches } from './diff-display.js';
import { Failure } from './errors.js';
import { versionIdFrom } from './lookup.js';
import { readCommand, type ReadOptions } from './options.js';
import { present, print, printJson } from './output.js';
import { printable } from './printable.js';
import { say } from './say.js';

type Kind = VersionView['kind'];
type Action<Options> = (id: Locator, options: ReadOptions & Options) => Promise<void>;

/** A version's id alone, or a fleet and a name. */
type Locator = [first: string, name: string | undefined];

/** The commands that read one version, of a config or of a bundle. */
export function addVersionCommands(parent: Command, kind: Kind): void {
  function add<Options>(name: string, description: string, action: Action<Options>): Command {
    const qualified = (text?: string): string | undefined =>
      kind === 'bundle' && text !== undefined ? `bundle/${text.replace(/^bundle\//, '')}` : text;
    return readCommand(parent, name, description)
      .argument('<version-or-fleet>', "a version's id, or a fleet")
      .argument('[name]', `after a fleet: a ${kind}, which stands for its latest version`)
      .action((first: string, second: string | undefined, options: ReadOptions & Options) =>
        action([first, qualified(second)], options),
      );
  }
  add('show', "Print a version's text, byte for byte.", show)
    .alias('download')
    .option('-o, --output <path>', "write it to this file, or a bundle's files to this folder");
  add('diff', 'Compare a version with an earlier one.', diff).option(
    '--from <version>',
    'the version to compare with (default: the one before it)',
  );
  add(
    'coverage',
    "Show what a version requires, and which of the fleet's builds have it.",
    coverage,
  ).alias('requirements');
}

async function show(locator: Locator, options: ReadOptions & { output?: string }): Promise<void> {
  const api = await connect();
  const version = await api.get<VersionView>(
    path`/versions/${await versionIdFrom(api, ...locator)}`,
  );
  if (version.masked) say.warn('secrets are masked, since you may not edit this config');
  for (const { message } of version.errors) say.warn(`it can no longer be deployed: ${message}`);

  if (options.output !== undefined) await download(version, options.output);
  if (options.json) return printJson(version);
  if (options.output !== undefined) return;
  for (const { key, body } of readableFiles(version)) {
    if (version.kind === 'bundle') print(`==> ${key} <==`);
    printText(version.kind === 'bundle' && !body.endsWith('\n') ? `${body}\n` : body);
  }
}

/** A file or a pipe gets the exact bytes. Only a terminal would act on control characters. */
export function printText(text: string): void {
  process.stdout.write(process.stdout.isTTY ? printable(text) : text);
}

function readableFiles({ id, files }: VersionView): ConfigFile[] {
  return files.map(({ key, body }) => {
    if (body !== null) return { key, body };
    throw new Failure(`Version ${id} has a file whose secrets cannot be masked.`, [
      'ask someone who may edit it',
    ]);
  });
}

async function download(version: VersionView, output: string): Promise<void> {
  const files = readableFiles(version);
  const isFolder = version.kind === 'bundle';
  try {
    if (isFolder) await mkdir(output, { recursive: true });
    for (const { key, body } of files) {
      const file = isFolder ? join(output, basename(key)) : output;
      // Configs hold secrets.
      await writeFile(file, body, { mode: 0o600 });
      say.done(`wrote ${file}`);
    }
  } catch (error) {
    throw new Failure(`Cannot write ${output} (${messageOf(error)}).`, ['choose another --output']);
  }
}

async function diff(locator: Locator, options: ReadOptions & { from?: string }): Promise<void> {
  const api = await connect();
  const id = await versionIdFrom(api, ...locator);
  const answer = await api.get<DiffView>(path`/versions/${id}/diff`, { from: options.from });
  present(options, answer, ({ from, to }) => {
    if (!printPatches(answer)) say.done(`${to} has the same text as ${from}`);
  });
}

async function coverage(locator: Locator, options: ReadOptions): Promise<void> {
  const api = await connect();
  const id = await versionIdFrom(api, ...locator);
  const answer = await api.get<Coverage>(path`/versions/${id}/coverage`);
  if (options.json) printJson(answer);
  else printCoverage(await api.get<VersionView>(path`/versions/${id}`), answer);
}
