import { basename, join } from 'node:path';
import { DEFAULT_AGENT_TYPE } from '../domain/agent/types.js';
import { checkBundle, checkSavedConfig } from '../domain/config/check.js';
import {
  AGENT_TYPES,
  dialectOf,
  textToSave,
  typeByContent,
  typeByExtension,
} from '../domain/config/dialects.js';
import { quote, unreadable } from '../domain/config/finding.js';
import type { ConfigCheck, Finding, Requirements } from '../domain/config/finding.js';
import { defaultConfigLimits as limits } from '../domain/config/limits.js';
import { findMask } from '../domain/config/redact.js';
import { suggest } from '../domain/config/report.js';
import type { SampleOutcome } from '../domain/gitops/trials.js';
import { Misuse } from './errors.js';
import { readFiles, type LocalFile } from './validate-files.js';
import { checkRepository, isRepository } from './validate-repository.js';

export interface CheckOptions {
  type?: string;
  fragment?: boolean;
  bundle?: boolean;
  partial?: boolean;
}

export interface FileVerdict {
  path: string;
  /** Null for a file that is no config. */
  agentType: string | null;
  /** In a repository, those that it declares. */
  fleets?: string[];
  errors: Finding[];
  warnings: Finding[];
  requirements: Requirements;
}

export interface Verdict {
  files: FileVerdict[];
  /** Only with a repository. */
  samples?: SampleOutcome[];
  /** Its YAML files that declare nothing, and that no fleet refers to. */
  passedOver?: string[];
}

export async function checkPaths(paths: string[], options: CheckOptions): Promise<Verdict> {
  if (options.type !== undefined) assertKnownType(options.type);
  const plain: string[] = [];
  const repositories: Required<Verdict>[] = [];
  for (const path of new Set(paths)) {
    if (await isRepository(path)) repositories.push(await checkRepository(path));
    else plain.push(path);
  }
  if (repositories.length === 0) return { files: await checkConfigs(paths, options) };
  if (options.type || options.fragment || options.bundle || options.partial) {
    const flags = '--type, --fragment, --bundle and --partial';
    throw new Misuse(`Fleet files say themselves how their configs are used. Leave out ${flags}.`);
  }
  const files = repositories.flatMap((each) => each.files);
  const others = plain.filter((path) => !files.some((file) => file.path === join(path)));
  if (others.length > 0) files.push(...(await checkConfigs(others, options)));
  return {
    files,
    samples: repositories.flatMap(({ samples }) => samples),
    passedOver: repositories.flatMap(({ passedOver }) => passedOver),
  };
}

async function checkConfigs(paths: string[], options: CheckOptions): Promise<FileVerdict[]> {
  const files = readFiles(paths);
  const isBundle = options.bundle || options.partial;
  const verdicts = await (isBundle ? checkTogether(files, options) : checkEach(files, options));
  if (verdicts.length > 0) return verdicts;
  throw new Misuse(`There is no config file in ${paths.join(', ')}. Name the files themselves.`);
}

function assertKnownType(type: string): void {
  if (dialectOf(type)) return;
  const remedy = suggest(type, AGENT_TYPES, `Use one of ${AGENT_TYPES.join(', ')}.`);
  throw new Misuse(`There is no agent type ${quote(type)}. ${remedy}`);
}

async function checkEach(
  files: AsyncIterable<LocalFile>,
  { type, fragment = false }: CheckOptions,
): Promise<FileVerdict[]> {
  const verdicts: FileVerdict[] = [];
  for await (const file of files) {
    verdicts.push(checkAlone(file, type ?? commonType([file]), fragment));
  }
  return verdicts;
}

function checkAlone(file: LocalFile, agentType: string, fragment: boolean): FileVerdict {
  const { path, body, problem } = file;
  const { errors, notes, requirements } = problem
    ? unreadable(problem)
    : checkSavedConfig({ body: textToSave(agentType, body), agentType, fragment }, limits);
  return { path, agentType, errors, warnings: notes, requirements };
}

async function checkTogether(
  source: AsyncIterable<LocalFile>,
  { type, partial = false }: CheckOptions,
): Promise<FileVerdict[]> {
  const files: LocalFile[] = [];
  for await (const file of source) files.push(file);
  assertDistinctNames(files);
  const agentType = type ?? commonType(files);
  // With one entry unread, whatever the others seem to lack may be in it.
  if (files.some(({ problem }) => problem)) {
    return files.map((file) => checkAlone(file, agentType, true));
  }
  const entries = files.map(({ path, body }) => ({
    key: basename(path),
    body: textToSave(agentType, body),
  }));
  const result = checkBundle({ files: entries, agentType, partial }, limits);
  return files.map((file, index) => ({
    path: file.path,
    agentType,
    ...shareOf(result, file, index === 0),
  }));
}

/** One file's part of a bundle's verdict. The first also gets the findings that name no file. */
function shareOf(
  { errors, notes, requirements }: ConfigCheck,
  { path, body }: LocalFile,
  isFirst: boolean,
): Omit<FileVerdict, 'path' | 'agentType'> {
  const key = basename(path);
  const isOwn = ({ file }: Finding): boolean => (file === undefined ? isFirst : file === key);
  const { requiredBy, ...ofBundle } = requirements;
  const components = ofBundle.components.filter((name) => requiredBy?.[name]?.includes(key));
  return {
    errors: [...errors.filter(isOwn), ...findMask(body, limits)],
    warnings: notes.filter(isOwn),
    requirements: { ...ofBundle, components },
  };
}

function commonType(files: LocalFile[]): string {
  const types = new Set(files.flatMap(({ body }) => typeByContent(body) ?? []));
  if (types.size > 1) {
    const found = [...types].join(' and ');
    throw new Misuse(`A bundle has one agent type, but these files are ${found}. Leave some out.`);
  }
  const [byContent] = types;
  return byContent ?? typeByExtension(files[0]?.path ?? '') ?? DEFAULT_AGENT_TYPE;
}

function assertDistinctNames(files: LocalFile[]): void {
  const paths = new Map<string, string>();
  for (const { path } of files) {
    const other = paths.get(basename(path));
    if (other !== undefined) {
      throw new Misuse(`${other} and ${path} would have the same key in a bundle. Rename one.`);
    }
    paths.set(basename(path), path);
  }
}
