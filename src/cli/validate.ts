import { Option, type Command } from 'commander';
import { counted } from '../domain/text.js';
import { Misuse } from './errors.js';
import { printAnnotation, printFinding } from './findings.js';
import { nameOfInput } from './input.js';
import { print, printJson } from './output.js';
import { oneLine } from './printable.js';
import { EXIT } from './report.js';
import { say } from './say.js';
import type { CheckOptions, FileVerdict } from './validate-check.js';

interface ValidateOptions extends CheckOptions {
  strict?: boolean;
  json?: boolean;
  github?: boolean;
}

/** The warnings at which a reader gave up. */
const UNREADABLE = new Set([
  'classic_syntax',
  'duplicate_key',
  'invalid_alias',
  'invalid_character',
  'invalid_merge',
  'multiple_documents',
  'tab_indentation',
  'toml_syntax',
  'yaml_syntax',
]);

export function addValidateCommand(program: Command): void {
  program
    .command('validate <path...>')
    .description('Check a folder of fleet files, or configs: files, folders or -.')
    .option('--type <type>', 'the agent type (default: recognised from each file, or otelcol)')
    .option('--strict', 'fail on any warning')
    .option('--fragment', 'check each file as one part of a bundle')
    .option('--bundle', 'check the files together, as an agent reads them')
    .option('--partial', "like --bundle, where the agent's host has the rest")
    .option('--json', 'print the verdict as JSON')
    .addOption(
      new Option('--github', 'print findings as annotations of GitHub Actions').conflicts('json'),
    )
    .action(validate);
}

async function validate(paths: string[], options: ValidateOptions): Promise<void> {
  if (options.fragment && (options.bundle || options.partial)) {
    throw new Misuse(
      '--fragment checks files one by one. For part of a bundle, use only --partial.',
    );
  }
  // Loaded on demand, since the parsers come with it.
  const { checkPaths } = await import('./validate-check.js');
  const verdict = await checkPaths(paths, options);
  const { files, samples = [], passedOver = [] } = verdict;
  const failed = files.filter((file) => fails(file, options));
  if (failed.length > 0) process.exitCode = EXIT.failed;
  if (options.json) return printJson({ valid: failed.length === 0, ...verdict });

  for (const file of files) printFile(file, options);
  for (const { name, kind, fleets } of samples) {
    print(oneLine(`sample ${name}: ${kind}, matches ${fleets.join(' and ') || 'no fleet'}`));
  }
  if (passedOver.length > 0) {
    const some = `${counted(passedOver.length, 'YAML file')} that no fleet refers to`;
    say.detail(`not checked: ${some}, such as ${passedOver[0]}`);
  }
  if (failed.length === 0) say.done(`no errors in ${counted(files.length, 'file')}`);
  else say.failed(`${failed.length} of ${counted(files.length, 'file')} failed`);
}

function fails({ errors, warnings }: FileVerdict, { strict = false }: ValidateOptions): boolean {
  return errors.length > 0 || (strict && warnings.length > 0);
}

function printFile(file: FileVerdict, options: ValidateOptions): void {
  const name = nameOfInput(file.path);
  const report = options.github ? printAnnotation : printFinding;
  for (const error of file.errors) report(name, 'error', error);
  for (const warning of file.warnings) report(name, 'warning', warning);
  const contents = file.agentType ?? file.fleets?.map((fleet) => `fleet ${fleet}`) ?? [];
  print(oneLine(`${name}: ${[contents, outcomeOf(file, options)].flat().join(', ')}`));
}

function outcomeOf(file: FileVerdict, options: ValidateOptions): string {
  const { errors, warnings, requirements } = file;
  if (errors.length > 0) return `invalid, with ${counted(errors.length, 'error')}`;
  if (warnings.some(({ code }) => UNREADABLE.has(code))) {
    return 'could not be read, so nothing in it was checked; --strict fails on this';
  }
  const verdict = fails(file, options) ? 'fails --strict' : 'valid';
  const noted = warnings.length > 0 ? `, with ${counted(warnings.length, 'warning')}` : '';
  if (file.agentType === null) return verdict + noted;
  const { state, components, cause } = requirements;
  const list = components.join(', ');
  if (state === 'derived') return `${verdict}${noted}; requires ${list || 'no components'}`;
  const needs = list ? `requires at least ${list}` : 'its requirements are unknown';
  return `${verdict}${noted}; ${needs}. ${cause}`;
}
