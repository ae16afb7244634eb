import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { invalid, messageOf } from '../domain/errors.js';
import type { ConnectionOptions } from '../opamp/client.js';
import type { Log } from './log.js';

const REPEAT_WARNING_MS = 5 * 60_000;

export interface ConnectionSettings {
  server: string;
  tokenFile: string;
  caFile?: string;
  heartbeatMs?: number;
}

/** Reads the token and the CA, and refuses what could never connect. */
export async function connectionOf(
  { server, tokenFile, caFile, heartbeatMs }: ConnectionSettings,
  log: Log,
): Promise<ConnectionOptions & { token: string }> {
  if (!/^(wss?|https?):\/\//.test(server) || !URL.canParse(server)) {
    const remedy = 'Write it like wss://tidegate.example.com:4320/v1/opamp.';
    throw invalid('bad_server', '--server is not an OpAMP URL.', remedy);
  }
  return {
    url: server,
    token: await readToken(tokenFile),
    ca: caFile === undefined ? undefined : await readCertificates(caFile),
    heartbeatMs,
    onError: warnSparingly(log),
  };
}

async function readToken(path: string): Promise<string> {
  const remedy = 'Put an enrollment token in it, and nothing else.';
  const token = (await readFlagFile('--token-file', path)).trim();
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  throw invalid('bad_token_file', `--token-file ${path} holds no token.`, remedy);
}

async function readCertificates(path: string): Promise<string> {
  const pem = await readFlagFile('--ca-file', path);
  try {
    new X509Certificate(pem);
    return pem;
  } catch {
    const remedy = "Give the certificate of the server's CA, as PEM.";
    throw invalid('bad_ca_file', `--ca-file ${path} holds no certificate.`, remedy);
  }
}

async function readFlagFile(flag: string, path: string): Promise<string> {
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    const remedy = 'Check the path, and that this user may read it.';
    throw invalid('unreadable_file', `Cannot read ${flag} (${messageOf(error)}).`, remedy);
  }
}

/** An outage fails every attempt in the same words. */
function warnSparingly(log: Log): (error: Error) => void {
  let last = { message: '', at: 0 };
  return ({ message }) => {
    if (message === last.message && performance.now() - last.at < REPEAT_WARNING_MS) return;
    last = { message, at: performance.now() };
    log.warn(message);
  };
}
