import type { TLSConfig } from '@temporalio/client';
import { assertInDate, certificatesIn, checkPair } from '../domain/access/certificate.js';
import { badSetting, readSecretFileSync } from '../integrations/secret-file.js';
import { readPemSync } from './pem-file.js';
import { required, type Settings } from './settings.js';

/** What the client's connection and the worker's native one both take. */
interface TemporalAccess {
  address: string;
  tls: TLSConfig | false;
  apiKey?: string;
  metadata?: Record<string, string>;
}

type TemporalSettings = Settings['temporal'];

/** Reads and checks the files that the settings name. */
export function temporalAccess({ temporal }: Settings): TemporalAccess {
  const address = required(temporal.address, 'TEMPORAL_ADDRESS', 'localhost:7233');
  const apiKey = apiKeyOf(temporal);
  const tls = tlsOf(temporal.tls ?? {}, apiKey !== undefined);
  if (apiKey === undefined) return { address, tls };
  // Temporal Cloud routes by this header, also the calls whose body names no namespace.
  return { address, tls, apiKey, metadata: { 'temporal-namespace': temporal.namespace } };
}

function apiKeyOf({ apiKey, apiKeyFile }: TemporalSettings): string | undefined {
  const key = apiKey ?? (apiKeyFile && readSecretFileSync(apiKeyFile, 'temporal.apiKeyFile'));
  // Checked here, since gRPC's error for an invalid header would quote the key.
  if (key === undefined || /^[\x21-\x7e]+$/.test(key)) return key;
  throw badSetting("Temporal's API key holds spaces or odd characters.", 'Give the key alone.');
}

function tlsOf(tls: TemporalSettings['tls'], hasApiKey: boolean): TLSConfig | false {
  const { enabled, caFile, certFile, keyFile, serverName } = tls;
  const isImplied = hasApiKey || (caFile ?? certFile ?? serverName) !== undefined;
  if (!(enabled ?? isImplied)) return false;
  return {
    serverNameOverride: serverName,
    serverRootCACertificate: caFile ? readAuthorities(caFile) : undefined,
    clientCertPair: certFile && keyFile ? readPair(certFile, keyFile) : undefined,
  };
}

function readAuthorities(caFile: string): Buffer {
  const ca = readPemSync('temporal.tls.caFile', caFile);
  certificatesIn(ca);
  return Buffer.from(ca.text);
}

function readPair(certFile: string, keyFile: string): TLSConfig['clientCertPair'] {
  const chain = readPemSync('temporal.tls.certFile', certFile);
  const key = readPemSync('temporal.tls.keyFile', keyFile);
  assertInDate(checkPair(chain, key), chain.name, new Date());
  return { crt: Buffer.from(chain.text), key: Buffer.from(key.text) };
}
