import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { messageOf } from '../domain/errors.js';
import { Failure } from './errors.js';
import { say } from './say.js';

const TIMEOUT_MS = 4000;

/** A health check for containers, which need then know neither the scheme nor the CA. */
export async function checkReady({ port }: { port: number }): Promise<void> {
  const { status, body } = await askReadiness(port).catch((error) => {
    throw new Failure(`Nothing answers on 127.0.0.1:${port} (${messageOf(error)}).`, [
      'give the --port that "tidegate serve" was given',
    ]);
  });
  if (status !== 200) throw new Failure(`It is not ready (HTTP status ${status}): ${body}`);
  say.done('ready');
}

async function askReadiness(port: number): Promise<{ status?: number; body: string }> {
  const response = await get(http, port).catch((error: NodeJS.ErrnoException) => {
    // This is how a port with TLS answers plain HTTP.
    if (error.code === 'ECONNRESET') return get(https, port);
    throw error;
  });
  return { status: response.statusCode, body: await text(response) };
}

function get(client: typeof http | typeof https, port: number): Promise<http.IncomingMessage> {
  const target = { host: '127.0.0.1', port, path: '/readyz?roles=all' };
  // A certificate seldom names loopback, and the request holds no credential.
  const options = { agent: false, rejectUnauthorized: false };
  return new Promise((resolve, reject) => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    client.get({ ...target, ...options, signal }, resolve).on('error', reject);
  });
}
