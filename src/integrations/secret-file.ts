import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { DomainError, messageOf } from '../domain/errors.js';

const ONE_LINE = 'Put its value on one line.';
const SHORTEST_SECRET = 32;
export const MAKE_A_SECRET = 'Make one with "openssl rand -hex 32".';

/** A URL, a JWT, a token of GitHub or GitLab, a private key, and a key in hex or in base64. */
const SECRET_SHAPES = [
  /^(https?|postgres(ql)?):/,
  /^eyJ/,
  /^(gh[a-z]_|github_pat_|gl[a-z]{2,4}-|whsec_)/,
  /-----BEGIN/,
  /^[a-z\d]{32,}$/i,
  /^[\w+/-]{32,}=+$/,
];

export function badSetting(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'malformed', code: 'invalid_settings', message, remedy });
}

/** Read at each use, so that a secret can be replaced without a restart. `what` starts errors. */
export async function readSecretFile(path: string, what: string): Promise<string> {
  const bytes = await readFile(path).catch((error) => {
    throw unreadable(path, what, error);
  });
  return textOf(bytes, path, what);
}

/** For what is read once, as a role starts. */
export function readSecretFileSync(path: string, what: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw unreadable(path, what, error);
  }
  return textOf(bytes, path, what);
}

function textOf(bytes: Buffer, path: string, what: string): string {
  let text: string;
  try {
    text = decodeConfigFile(bytes).trim();
  } catch {
    throw badSetting(`${what}, ${path}, is not text.`, ONE_LINE);
  }
  if (text === '') throw badSetting(`${what}, ${path}, is empty.`, ONE_LINE);
  return text;
}

export async function readSigningSecret(path: string, what: string): Promise<string> {
  const secret = await readSecretFile(path, what);
  if (Buffer.byteLength(secret) >= SHORTEST_SECRET) return secret;
  throw badSetting(
    `${what}, ${path}, is too short: it needs at least ${SHORTEST_SECRET} bytes.`,
    MAKE_A_SECRET,
  );
}

function unreadable(path: string, what: string, error: unknown): DomainError {
  // Someone may have put the secret itself in the place of its path.
  const cause = messageOf(error).replace(/, \w+ '.*$/s, '');
  const where = SECRET_SHAPES.some((shape) => shape.test(path)) ? '' : ` at ${path}`;
  const isForbidden = (error as NodeJS.ErrnoException).code === 'EACCES';
  return badSetting(
    `${what} cannot be read${where} (${cause.replace(/\.$/, '')}).`,
    isForbidden
      ? "Let Tidegate's user read the file, and enter its folder."
      : 'Create the file, or correct its path, which counts from the working folder.',
  );
}
