import { createSecureContext } from 'node:tls';
import { assertInDate, certificatesIn, checkPair } from '../domain/access/certificate.js';
import { messageOf } from '../domain/errors.js';
import { badSetting } from '../integrations/secret-file.js';
import { readPem } from './pem-file.js';
import type { PortFiles } from './tls-settings.js';

export interface PortCertificate {
  pems: { cert: string; key: string; ca: string | undefined };
  expiresAt: Date;
}

/** Refuses files with which no handshake could succeed. `onOutOfDate` waives the dates. */
export async function readPortCertificate(
  files: PortFiles,
  onOutOfDate?: (problem: string) => void,
): Promise<PortCertificate> {
  const { section, certFile, keyFile, clientCaFile } = files;
  const chain = await readPem(`${section}.certFile`, certFile);
  const key = await readPem(`${section}.keyFile`, keyFile);
  const own = checkPair(chain, key);
  try {
    assertInDate(own, chain.name, new Date());
  } catch (error) {
    if (!onOutOfDate) throw error;
    onOutOfDate(messageOf(error));
  }
  const ca = clientCaFile ? await readPem('tls.opamp.clientCaFile', clientCaFile) : undefined;
  if (ca) certificatesIn(ca);

  const pems = { cert: chain.text, key: key.text, ca: ca?.text };
  try {
    createSecureContext(pems);
  } catch (error) {
    throw badSetting(
      `OpenSSL refuses ${chain.name}: ${messageOf(error)}.`,
      'Have a new one issued.',
    );
  }
  return { pems, expiresAt: new Date(own.validTo) };
}
