// The library's dependency injection demands this first.
import 'reflect-metadata';
import { createPrivateKey, KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { after } from '../domain/duration.js';
import type { Endpoint } from '../domain/operator/render/serving.js';

const DAY_MS = 86_400_000;
const LIFETIME_MS = 365 * DAY_MS;
const RENEWAL_MS = 120 * DAY_MS;
const CLOCK_SKEW_MS = 3_600_000;
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** As PEM, under the keys of its Secret. */
export type Credentials = Record<'tls.crt' | 'tls.key' | 'ca.crt', string>;

export type Standing = 'good' | 'due' | 'unusable';

export function standingOf(credentials: Credentials, endpoint: Endpoint, now: Date): Standing {
  try {
    const certificate = new X509Certificate(credentials['tls.crt']);
    const leftMs = Date.parse(certificate.validTo) - now.getTime();
    const isUsable =
      leftMs > 0 &&
      certificate.checkHost(hostOf(endpoint)) !== undefined &&
      certificate.checkPrivateKey(createPrivateKey(credentials['tls.key'])) &&
      certificate.verify(new X509Certificate(credentials['ca.crt']).publicKey);
    if (!isUsable) return 'unusable';
    return leftMs < RENEWAL_MS ? 'due' : 'good';
  } catch {
    return 'unusable';
  }
}

function hostOf({ service, namespace }: Endpoint): string {
  return `${service}.${namespace}.svc`;
}

/**
 * Each certificate has a CA of its own, whose key is never stored. That of `earlier` stays trusted,
 * since pods go on serving it until the kubelet has brought them the new one.
 */
export async function issue(
  endpoint: Endpoint,
  now: Date,
  earlier?: Credentials,
): Promise<Credentials> {
  const [authorityKeys, keys] = [await newKeys(), await newKeys()];
  const terms = {
    notBefore: after(now, -CLOCK_SKEW_MS),
    notAfter: after(now, LIFETIME_MS),
    signingAlgorithm: ALGORITHM,
  };
  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    ...terms,
    name: `CN=Tidegate webhook CA ${webcrypto.randomUUID()}`,
    keys: authorityKeys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });
  const hosts = [hostOf(endpoint), `${hostOf(endpoint)}.cluster.local`];
  const certificate = await x509.X509CertificateGenerator.create({
    ...terms,
    subject: `CN=${endpoint.service}`,
    issuer: authority.subject,
    publicKey: keys.publicKey,
    signingKey: authorityKeys.privateKey,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: 'dns', value }))),
    ],
  });
  const previous = earlier ? new X509Certificate(earlier['ca.crt']).toString() : '';
  return {
    'tls.crt': `${certificate.toString('pem')}\n`,
    'tls.key': KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
    'ca.crt': `${authority.toString('pem')}\n${previous}`,
  };
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}
