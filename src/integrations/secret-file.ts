import { readFile } from 'node:fs/promises';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { DomainError, messageOf } from '../domain/errors.js';

export function badSetting(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'malformed', code: 'invalid_settings', message, remedy });
}

/** Read at each use, so that a secret can be replaced without a restart. `what` starts errors. */
export async function readSecretFile(path: string, what: string): Promise<string> {
  let text: string;
  try {
    text = decodeConfigFile(await readFile(path)).trim();
  } catch (error) {
    // Someone may have put the secret itself in the place of its path.
    const cause = messageOf(error).replace(/, \w+ '.*$/s, '');
    const where = /^https?:|^(gh[a-z]|github_pat)_/.test(path) ? '' : ` at ${path}`;
    throw badSetting(
      `${what} cannot be read${where} (${cause.replace(/\.$/, '')}).`,
      'Create the file, or correct its path, which counts from the working folder.',
    );
  }
  if (text === '') throw badSetting(`${what}, ${path}, is empty.`, 'Put its value on one line.');
  return text;
}
