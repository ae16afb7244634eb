import { readFile } from 'node:fs/promises';
import { rootCertificates } from 'node:tls';

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep the certificates that they trust. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Naming any certificate makes Node forget its usual ones, so this lists them all again. */
export async function trustedCertificates(extra?: string): Promise<string[]> {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  const system = await firstReadable([SSL_CERT_FILE, ...SYSTEM_BUNDLES]);
  const nodeExtra = await firstReadable([NODE_EXTRA_CA_CERTS]);
  return [...rootCertificates, system, nodeExtra, extra].filter((pem) => pem !== undefined);
}

async function firstReadable(paths: (string | undefined)[]): Promise<string | undefined> {
  for (const path of paths) {
    const text = path && (await readFile(path, 'utf8').catch(() => undefined));
    if (text) return text;
  }
  return undefined;
}
