import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { invalid, type DomainError } from '../errors.js';

/** `name` is how messages speak of it, such as the setting and the path. */
export interface PemFile {
  name: string;
  text: string;
}

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g;

const unusable = (message: string, remedy: string): DomainError =>
  invalid('bad_certificate', message, remedy);

/** Reads them all, since OpenSSL silently stops at the first that is damaged. */
export function certificatesIn({ name, text }: PemFile): X509Certificate[] {
  const blocks = text.match(PEM_CERTIFICATE) ?? [];
  if (blocks.length === 0) {
    throw unusable(`${name} holds no certificate.`, 'Give a file of PEM certificates.');
  }
  try {
    return blocks.map((block) => new X509Certificate(block));
  } catch {
    throw unusable(`${name} holds a damaged certificate.`, 'Copy the whole file again.');
  }
}

/** Returns the certificate that the key belongs to, which has to be the first of its chain. */
export function checkPair(chain: PemFile, key: PemFile): X509Certificate {
  const [own] = certificatesIn(chain);
  if (own?.checkPrivateKey(privateKeyIn(key))) return own;
  throw unusable(
    `${key.name} is not the key of the first certificate in ${chain.name}.`,
    'Give the key that it was issued for, and put intermediate certificates after it.',
  );
}

function privateKeyIn({ name, text }: PemFile): KeyObject {
  if (text.includes('ENCRYPTED')) {
    throw unusable(`${name} has a passphrase.`, 'Remove it with "openssl pkey".');
  }
  try {
    return createPrivateKey(text);
  } catch {
    throw unusable(`${name} holds no private key.`, "Give the certificate's key, as PEM.");
  }
}

export function assertInDate(certificate: X509Certificate, name: string, now: Date): void {
  const from = new Date(certificate.validFrom);
  const to = new Date(certificate.validTo);
  if (now > to) {
    throw unusable(`The certificate in ${name} expired at ${to.toISOString()}.`, 'Renew it.');
  }
  if (now < from) {
    throw unusable(
      `The certificate in ${name} is not valid before ${from.toISOString()}.`,
      "Wait until then, or correct this machine's clock.",
    );
  }
}
