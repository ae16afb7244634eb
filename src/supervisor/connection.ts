import { invalid } from '../domain/errors.js';
import type { ConnectionOptions } from '../opamp/client.js';
import type { Log } from './log.js';
import { readFlagFile, tlsOptionsOf, type TlsFiles } from './tls-files.js';

const REPEAT_WARNING_MS = 5 * 60_000;

export interface ConnectionSettings extends TlsFiles {
  server: string;
  tokenFile: string;
  heartbeatMs?: number;
}

/** Reads the token and the certificates, and refuses what could never connect. */
export function connectionOf(
  { server, tokenFile, heartbeatMs, ...files }: ConnectionSettings,
  log: Log,
): ConnectionOptions & { token: string } {
  if (!/^(wss?|https?):\/\//.test(server) || !URL.canParse(server)) {
    const remedy = 'Write it like wss://tidegate.example.com:4320/v1/opamp.';
    throw invalid('bad_server', '--server is not an OpAMP URL.', remedy);
  }
  return {
    url: server,
    token: readToken(tokenFile),
    ...tlsOptionsOf(server, files, log),
    heartbeatMs,
    onError: warnSparingly(log),
  };
}

function readToken(path: string): string {
  const remedy = 'Put an enrollment token in it, and nothing else.';
  const token = readFlagFile('--token-file', path).text.trim();
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  throw invalid('bad_token_file', `--token-file ${path} holds no token.`, remedy);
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
