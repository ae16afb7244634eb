import { Option, type Command } from 'commander';
import type { OperatorBundleView } from '../../api/views/operator.js';
import { path, type Api } from '../client.js';
import { connect } from '../connect.js';
import { Failure, Refusal } from '../errors.js';
import { hint } from '../hint.js';
import { changeCommand, listCommand, readCommand } from '../options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from '../options.js';
import { present, presentList, printJson, shortTime } from '../output.js';
import { say } from '../say.js';
import { printBundle } from './display.js';

const CATALOG = '/operator-bundles';

export function addCatalogCommands(operators: Command): void {
  const kind = (): Option =>
    new Option('--kind <kind>', 'only this half').choices(['api', 'controller']);
  changeCommand(
    operators,
    'add <dir...>',
    'Add what split has written, or one half of it, to the catalog.',
  )
    .option('--replace', 'one of the same version, if only failed installs use it')
    .action(add);
  listCommand(operators, 'list', 'List the catalog.')
    .option('--package <package>', 'only the bundles of this package')
    .action(list);
  readCommand(operators, 'show <package> <version>', "Show a release's bundles.")
    .addOption(kind())
    .action(show);
  changeCommand(operators, 'delete <package> <version>', 'Delete a release from the catalog.')
    .addOption(kind())
    .action(remove);
}

function titleOf({ kind, package: name, version }: OperatorBundleView): string {
  return `the ${kind === 'api' ? 'API' : kind} bundle of ${name} ${version}`;
}

async function add(
  folders: string[],
  { json, reason, replace }: ChangeOptions & { replace?: boolean },
): Promise<void> {
  const { bundleFoldersIn, readBundleFolder } = await import('./folder.js');
  const api = await connect();
  const items = [];
  for (const folder of folders.flatMap(bundleFoldersIn)) {
    const files = await readBundleFolder(folder);
    try {
      const bundle = await api.post<OperatorBundleView>(CATALOG, { files, replace, reason });
      say.done(`added ${titleOf(bundle)}`);
      items.push(bundle);
    } catch (error) {
      if (!(error instanceof Refusal) || !error.problem.identical) throw error;
      const bundle = await api.get<OperatorBundleView>(CATALOG + path`/${error.problem.identical}`);
      say.done(`the catalog has ${titleOf(bundle)} already`);
      items.push(bundle);
    }
  }
  if (json) printJson({ items });
}

async function list(options: ListOptions & { package?: string }): Promise<void> {
  const api = await connect();
  const page = await api.list<OperatorBundleView>(
    CATALOG,
    { package: options.package },
    options.limit,
  );
  presentList(options, page, 'operator bundles', {
    PACKAGE: (bundle) => bundle.package,
    VERSION: (bundle) => bundle.version,
    KIND: (bundle) => bundle.kind,
    ADDED: (bundle) => shortTime(bundle.createdAt),
    WARNINGS: (bundle) => bundle.warnings.map(({ code }) => code).join(', '),
  });
}

async function halvesOf(
  api: Api,
  name: string,
  version: string,
  kind?: string,
): Promise<OperatorBundleView[]> {
  const { items } = await api.list<OperatorBundleView>(CATALOG, { package: name, kind });
  const halves = items.filter((bundle) => bundle.version === version);
  if (halves.length > 0) return halves;
  throw new Failure(`The catalog has no such bundle of ${name} ${version}.`, [
    `see what it has with "${hint('operators list')}"`,
  ]);
}

async function show(
  name: string,
  version: string,
  options: ReadOptions & { kind?: string },
): Promise<void> {
  const items = await halvesOf(await connect(), name, version, options.kind);
  present(options, { items }, () => {
    for (const bundle of items) printBundle(bundle, bundle.id);
    for (const { code, message } of items.flatMap(({ warnings }) => warnings))
      say.warn(`${code}: ${message}`);
  });
}

async function remove(
  name: string,
  version: string,
  options: ChangeOptions & { kind?: string },
): Promise<void> {
  const api = await connect();
  const halves = await halvesOf(api, name, version, options.kind);
  for (const bundle of halves) {
    await api.delete(CATALOG + path`/${bundle.id}`, { reason: options.reason });
    say.done(`deleted ${titleOf(bundle)}`);
  }
  if (options.json) printJson({});
}
