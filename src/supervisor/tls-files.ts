import { readFileSync } from 'node:fs';
import { assertInDate, certificatesIn, checkPair } from '../domain/access/certificate.js';
import type { PemFile } from '../domain/access/certificate.js';
import { invalid, messageOf } from '../domain/errors.js';
import type { ClientCertificate, ConnectionOptions } from '../opamp/client.js';
import type { Log } from './log.js';

export interface TlsFiles {
  caFile?: string;
  certFile?: string;
  keyFile?: string;
}

export function tlsOptionsOf(
  server: string,
  { caFile, certFile, keyFile }: TlsFiles,
  log: Log,
): Pick<ConnectionOptions, 'ca' | 'clientCertificate'> {
  const ca = caFile === undefined ? undefined : readFlagFile('--ca-file', caFile);
  if (ca) certificatesIn(ca);
  if (certFile === undefined && keyFile === undefined) return { ca: ca?.text };
  if (certFile === undefined || keyFile === undefined) {
    throw invalid('bad_certificate', '--cert-file and --key-file go together.', 'Give both.');
  }
  if (!/^(wss|https):/.test(server)) {
    throw invalid('bad_server', '--cert-file needs TLS.', 'Start --server with wss or https.');
  }
  return { ca: ca?.text, clientCertificate: followPair(certFile, keyFile, log) };
}

/** Reads the files for each connection, since a restart for a renewal would restart the agent. */
function followPair(certFile: string, keyFile: string, log: Log): () => ClientCertificate {
  let lastWarning: string | undefined;
  const warn = (error: unknown): void => {
    if (messageOf(error) !== lastWarning) log.warn(messageOf(error));
    lastWarning = messageOf(error);
  };

  function read(): ClientCertificate {
    const chain = readFlagFile('--cert-file', certFile);
    const key = readFlagFile('--key-file', keyFile);
    const own = checkPair(chain, key);
    try {
      assertInDate(own, chain.name, new Date());
    } catch (error) {
      // Only the server is lost by this. The agent must still start, on its last good config.
      warn(error);
    }
    return { cert: chain.text, key: key.text };
  }

  let pair = read();
  return () => {
    try {
      pair = read();
    } catch (error) {
      warn(error);
    }
    return pair;
  };
}

export function readFlagFile(flag: string, path: string): PemFile {
  try {
    return { name: `${flag} ${path}`, text: readFileSync(path, 'utf8') };
  } catch (error) {
    const remedy = 'Check the path, and that this user may read it.';
    throw invalid('unreadable_file', `Cannot read ${flag} (${messageOf(error)}).`, remedy);
  }
}
