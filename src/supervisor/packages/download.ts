import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import { asFault, DownloadFault, mebibytes, statusFault } from './faults.js';
import { trustedCertificates } from './trust.js';

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 10;
const MAX_RETRY_AFTER_MS = 60_000;

export interface DownloadOptions {
  /** What messages call the file. */
  noun: string;
  maxBytes: number;
  /** The longest silence. */
  stallMs: number;
  /** One for each retry. */
  pausesMs: number[];
  ca?: string;
  signal: AbortSignal;
}

export function parseDownloadUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && isHttp(url)) return url;
  throw new Error("The package's URL is not an http or https URL. Correct it on the server.");
}

/** Saves the file at `path`, and returns its SHA-256. Rejects with a `DownloadFault`. */
export async function download(url: URL, path: string, options: DownloadOptions): Promise<Buffer> {
  const { signal } = options;
  const pausesMs = [...options.pausesMs];
  for (;;) {
    try {
      return await attempt(url, path, options);
    } catch (error) {
      signal.throwIfAborted();
      const { message, details } = asFault(error);
      const pauseMs = details.passing ? pausesMs.shift() : undefined;
      if (pauseMs === undefined) {
        // Only the origin: a query can hold a secret, and the path differs by architecture.
        const failed = `The ${options.noun} could not be downloaded from ${url.origin}`;
        throw new DownloadFault(`${failed}: ${message}`, details);
      }
      const askedMs = Math.min(details.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS);
      await delay(Math.max(pauseMs, askedMs), undefined, { signal });
    }
  }
}

async function attempt(url: URL, path: string, options: DownloadOptions): Promise<Buffer> {
  const { maxBytes, stallMs, signal } = options;
  const tls = { ca: await trustedCertificates(options.ca) };
  const dispatcher = new EnvHttpProxyAgent({
    connect: tls,
    proxyTls: tls,
    // Many proxies tunnel only to port 443.
    proxyTunnel: false,
    headersTimeout: stallMs,
    bodyTimeout: stallMs,
  });
  const hash = createHash('sha256');

  async function* measure(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > maxBytes) {
        throw new DownloadFault(`it is larger than ${mebibytes(maxBytes)}. Check its URL.`);
      }
      hash.update(chunk);
      yield chunk;
    }
  }

  try {
    const { body } = await get(url, dispatcher, options);
    await pipeline(body, measure, createWriteStream(path, { mode: 0o600 }), { signal });
    return hash.digest();
  } finally {
    await dispatcher.destroy();
  }
}

async function get(
  first: URL,
  dispatcher: Dispatcher,
  { signal, stallMs }: DownloadOptions,
): Promise<Dispatcher.ResponseData> {
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // A mirror's password is not for the storage service to which it redirects.
    const credentials = url.origin === first.origin ? credentialsOf(first) : {};
    const response = await request(url, {
      dispatcher,
      signal,
      headers: { 'user-agent': 'tidegate', ...credentials },
      headersTimeout: stallMs,
      bodyTimeout: stallMs,
    });
    const { statusCode, headers, body } = response;
    if (statusCode === 200) return response;

    body.on('error', () => {}).destroy();
    if (!REDIRECTS.includes(statusCode)) throw statusFault(statusCode, headers['retry-after']);
    url = redirectTarget(url, headers.location);
  }
  throw new DownloadFault('it redirects without end. Offer the final URL.');
}

function redirectTarget(from: URL, location: unknown): URL {
  const to = typeof location === 'string' ? URL.parse(location, from.href) : null;
  if (!to || !isHttp(to)) {
    throw new DownloadFault('it redirects to no http or https URL. Offer the final URL.');
  }
  if (from.protocol === 'https:' && to.protocol === 'http:') {
    throw new DownloadFault('it redirects from https to http. Offer the final URL.');
  }
  return to;
}

function credentialsOf({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const pair = Buffer.from(`${unescape(username)}:${unescape(password)}`);
  return { authorization: `Basic ${pair.toString('base64')}` };
}

function isHttp(url: URL): boolean {
  return url.protocol === 'http:' || url.protocol === 'https:';
}
