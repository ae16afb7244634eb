// Receives Tidegate's signed webhooks, and prints each message once:
//
//   node webhook-receiver.js SECRET_FILE [PORT]
//
// It speaks plain HTTP on loopback, which suits `tidegate dev`. In production, put TLS in front.
// It is an ES module: outside a package of that type, name your copy *.mjs.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';

const MAX_AGE_SECONDS = 300;
const MAX_BODY_BYTES = 1024 * 1024;

/**
 * Returns a function from a request's headers and raw body to the status to answer with.
 * `handle(message, id)` gets each delivery once. If it throws, Tidegate sends that one again.
 */
export function createReceiver({ secret, handle, headerPrefix = 'X-Tidegate', maxIds = 10_000 }) {
  const handled = new Set();
  const underway = new Set();

  return async (headers, body) => {
    const header = (name) => headers[`${headerPrefix}-${name}`.toLowerCase()] ?? '';
    const timestamp = header('Timestamp');
    if (!isSigned(secret, timestamp, body, header('Signature')) || !isRecent(timestamp)) return 401;

    const id = header('Delivery');
    if (id === '') return 400;
    if (handled.has(id)) return 204;
    // The first attempt may yet fail, so this one cannot be confirmed.
    if (underway.has(id)) return 503;

    underway.add(id);
    try {
      await handle(JSON.parse(body), id);
    } finally {
      underway.delete(id);
    }
    handled.add(id);
    // A Set keeps its order, so this forgets the oldest.
    if (handled.size > maxIds) handled.delete(handled.values().next().value);
    return 204;
  };
}

/** Over the bytes as they came: JSON that was parsed and written again may differ. */
function isSigned(secret, timestamp, body, signature) {
  const digest = createHmac('sha256', secret).update(`${timestamp}.`).update(body).digest('hex');
  const expected = Buffer.from(`sha256=${digest}`);
  const given = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}

function isRecent(timestamp) {
  return Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS;
}

async function statusFor(request, receive) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return size > MAX_BODY_BYTES ? 413 : receive(request.headers, Buffer.concat(chunks));
}

function main(secretFile, port = '9000') {
  if (!secretFile) {
    console.error('Usage: node webhook-receiver.js SECRET_FILE [PORT]');
    process.exit(2);
  }
  const receive = createReceiver({
    secret: readFileSync(secretFile, 'utf8').trim(),
    handle: (message, id) => console.log(JSON.stringify({ id, ...message })),
  });
  const server = createServer(async (request, response) => {
    try {
      response.statusCode = await statusFor(request, receive);
    } catch (error) {
      console.error(error);
      response.statusCode = 500;
    }
    response.end();
  });
  server.listen(Number(port), '127.0.0.1', () => {
    console.error(`Listening on http://127.0.0.1:${server.address().port}`);
  });
}

const [script = '', ...args] = process.argv.slice(1);
if (existsSync(script) && realpathSync(script) === fileURLToPath(import.meta.url)) main(...args);
