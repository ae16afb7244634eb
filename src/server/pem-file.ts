import type { PemFile } from '../domain/access/certificate.js';
import { readSecretFile, readSecretFileSync } from '../integrations/secret-file.js';

const nameOf = (setting: string, path: string): string => `${setting} (${path})`;

export async function readPem(setting: string, path: string): Promise<PemFile> {
  return { name: nameOf(setting, path), text: await readSecretFile(path, setting) };
}

/** For what is read once, as a role starts. */
export function readPemSync(setting: string, path: string): PemFile {
  return { name: nameOf(setting, path), text: readSecretFileSync(path, setting) };
}
