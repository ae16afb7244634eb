import { createHash, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { onTestFinished } from 'vitest';

const BLOCK_BYTES = 512;
const KEY_OPTIONS = { ec: { namedCurve: 'P-256' }, rsa: { modulusLength: 2048 }, ed25519: {} };

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest();

/** Entries that each make an archive unacceptable, for `packageOf`'s `extra`. */
export const PATH_OUTSIDE = { path: '../escaped', body: 'outside' };
export const LINK_OUTSIDE = { path: 'link', type: 'SymbolicLink', linkpath: '../outside' };

/** A .tar.gz of `{ path, body?, mode?, type?, linkpath? }` entries, whose paths go in unchecked. */
export function archiveOf(entries) {
  const blocks = entries.flatMap(({ body = '', ...fields }) => {
    const contents = Buffer.from(body);
    const header = new Header({ type: 'File', mode: 0o644, size: contents.length, ...fields });
    header.encode();
    return [header.block, contents, Buffer.alloc(-contents.length & (BLOCK_BYTES - 1))];
  });
  // The lowest level, since a real collector is large.
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK_BYTES)]), { level: 1 });
}

/** A .tar.gz laid out like an upstream release's. `binary` is a path, or the bytes themselves. */
export function packageOf(binary, { name = 'otelcol', extra = [] } = {}) {
  const body = Buffer.isBuffer(binary) ? binary : readFileSync(binary);
  const readme = { path: 'README.md', body: '# A collector\n' };
  return archiveOf([readme, { path: name, body, mode: 0o755 }, ...extra]);
}

/** A key pair. `sign` gives base64, as Cosign writes it. Hosts pin `publicPem`. */
export function aSigner(type = 'ec') {
  const { publicKey, privateKey } = generateKeyPairSync(type, KEY_OPTIONS[type]);
  const digest = type === 'ed25519' ? null : 'sha256';
  return {
    publicKey,
    publicPem: publicKey.export({ type: 'spki', format: 'pem' }),
    sign: (bytes) => sign(digest, bytes, privateKey).toString('base64'),
  };
}

/** What a server sends to offer `version`. Each call makes a new hash, as a retry does. */
export function packageOffer(version, file) {
  const collector = { name: 'collector', type: 'top_level', version, hash: randomBytes(8), file };
  return { hash: randomBytes(8), packages: [collector] };
}

/** Serves packages from loopback, for one test. A name is a path without its first slash. */
export async function startMirror({ tls } = {}) {
  const server = tls ? createTlsServer(tls) : createServer();
  const files = new Map();
  const faults = new Map();
  const asked = [];

  server.on('request', (request, response) => {
    const name = request.url.slice(1).split('?')[0];
    asked.push(name);
    const body = files.get(name);
    if (!body) return response.writeHead(404).end();
    response.writeHead(200, { 'Content-Length': body.length });
    const fault = faults.get(name);
    if (!fault || fault.times-- <= 0) return response.end(body);
    response.write(body.subarray(0, body.length >> 1), () => fault.cut && response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    server.closeAllConnections();
    await once(server.close(), 'close');
  });

  const { port } = server.address();
  const mirror = {
    port,
    origin: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    put: (name, body) => void files.set(name, Buffer.from(body)),

    /**
     * Serves an asset with `<name>.sha256`, and with a signer `<name>.sig`. Pass a `checksum` to
     * publish a wrong one. Returns the file as an offer names it.
     */
    publish(name, bytes, { signer, checksum = sha256(bytes) } = {}) {
      mirror.put(name, bytes);
      mirror.put(`${name}.sha256`, checksum.toString('hex'));
      if (signer) mirror.put(`${name}.sig`, signer.sign(bytes));
      return { url: `${mirror.origin}/${name}`, contentHash: checksum, signature: Buffer.alloc(0) };
    },

    /** The next downloads of it break off halfway. With 0 times, it is whole again. */
    cutOff: (name, times = Infinity) => void faults.set(name, { times, cut: true }),
    /** The next downloads of it hang halfway. */
    stall: (name, times = Infinity) => void faults.set(name, { times, cut: false }),
    /** How often it was asked for. Without a name, all requests count. */
    requests: (name) => asked.filter((each) => name === undefined || each === name).length,
  };
  return mirror;
}
