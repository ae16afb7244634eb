import { readFile } from 'node:fs/promises';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { DomainError, messageOf } from '../domain/errors.js';

const ONE_LINE = 'Put its value on one line.';

/** A URL, a GitHub token, and a key in hex or in base64. */
const SECRET_SHAPES = [/^https?:/, /^(gh[a-z]|github_pat)_/, /^[a-z\d]{32,}$/i, /^[\w+/-]{32,}=+$/];

export function badSetting(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'malformed', code: 'invalid_settings', message, remedy });
}

/** Read at each use, so that a secret can be replaced without a restart. `what` starts errors. */
export async function readSecretFile(path: string, what: string): Promise<string> {
  const bytes = await readBytes(path, what);
  let text: string;
  try {
    text = decodeConfigFile(bytes).trim();
  } catch {
    throw badSetting(`${what}, ${path}, is not text.`, ONE_LINE);
  }
  if (text === '') throw badSetting(`${what}, ${path}, is empty.`, ONE_LINE);
  return text;
}

async function readBytes(path: string, what: string): Promise<Buffer> {
  try {
    return await readFile(path);
  } catch (error) {
    // Someone may have put the secret itself in the place of its path.
    const cause = messageOf(error).replace(/, \w+ '.*$/s, '');
    const where = SECRET_SHAPES.some((shape) => shape.test(path)) ? '' : ` at ${path}`;
    throw badSetting(
      `${what} cannot be read${where} (${cause.replace(/\.$/, '')}).`,
      'Create the file, or correct its path, which counts from the working folder.',
    );
  }
}
