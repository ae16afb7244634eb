import type { KeyObject } from 'node:crypto';
import { constants } from 'node:fs';
import { access, mkdir, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { findOnPath, isExecutable } from '../system/tools.js';
import { invalid, messageOf } from '../domain/errors.js';
import { unlessMissing } from './files.js';
import { readPublicKey } from './packages/signature.js';

/** Attributes that the server relies on to be what the supervisor found. */
const OWN_ATTRIBUTES = /^(service\.(version|instance\.id)$|tidegate\.)/;

export function assertSupportedHost(): void {
  if (isExecutable('/bin/sh')) return;
  const remedy = 'Run it on Linux or macOS, in an image that has a shell.';
  throw invalid('no_shell', 'The supervisor starts its agent through /bin/sh.', remedy);
}

export function findBinary(given: string): string {
  const found =
    (given.includes('/') ? undefined : findOnPath(given, process.env)) ?? resolve(given);
  if (isExecutable(found)) return found;
  const remedy = "Give the path of the agent's program.";
  throw invalid('bad_binary', `--binary ${given} is not an executable file.`, remedy);
}

/** Makes its folder, if there is none. */
export async function prepareConfigPath(given: string): Promise<string> {
  const path = resolve(given);
  try {
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.R_OK | constants.W_OK);
  } catch (error) {
    const message = `Cannot write beside --config-path (${messageOf(error)}).`;
    throw invalid('bad_config_path', message, 'Let this user write to that folder.');
  }
  if ((await unlessMissing(stat(path)))?.isFile() === false) {
    const remedy = 'Name the file that the agent is to read.';
    throw invalid('bad_config_path', `--config-path ${given} is not a file.`, remedy);
  }
  return path;
}

export async function findExtraConfig(given: string, configPath: string): Promise<string> {
  const path = resolve(given);
  if (path === configPath) {
    const remedy = "Name a file that stays the host's own.";
    throw invalid('bad_extra_config', `--extra-config ${given} is also --config-path.`, remedy);
  }
  if ((await stat(path).catch(() => undefined))?.isFile()) return path;
  throw invalid('bad_extra_config', `--extra-config ${given} is not a file.`, 'Check the path.');
}

export async function readPackageKey(path: string | undefined): Promise<KeyObject | undefined> {
  return path === undefined ? undefined : readPublicKey(path);
}

export function checkHealthUrl(given: string | undefined): string | undefined {
  if (given === undefined || (/^https?:\/\//.test(given) && URL.canParse(given))) return given;
  const remedy = 'Write it like http://127.0.0.1:13133/.';
  throw invalid('bad_health_url', '--health-url is not an HTTP URL.', remedy);
}

export function checkAttributes(attributes: Record<string, string>): Record<string, string> {
  const taken = Object.keys(attributes).find((key) => OWN_ATTRIBUTES.test(key));
  if (taken === undefined) return attributes;
  throw invalid('bad_attribute', `The supervisor sets ${taken} itself.`, 'Choose another key.');
}

/** A config can quote any variable, so the agent gets none that holds a token of Tidegate's. */
export function agentEnvironment(token: string): NodeJS.ProcessEnv {
  const holdsToken = (value = ''): boolean => value.split(/[\s=]/).includes(token);
  const kept = Object.entries(process.env).filter(
    ([name, value]) => name !== 'TIDEGATE_TOKEN' && !holdsToken(value),
  );
  return Object.fromEntries(kept);
}
