import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { EnrollmentToken } from '../domain/access/enrollment.js';
import { formatBytes } from '../domain/config/limits.js';
import { OPAMP_CONTENT_TYPE } from '../opamp/protocol.js';
import { LookupError } from './claims.js';
import { Rejection } from './gatekeeper.js';
import { Link } from './link.js';
import { screen } from './screening.js';
import { asRejection, assertOpampPath, type TransportContext } from './transport.js';

const WORTH_COMPRESSING_BYTES = 256;

const compress = promisify(gzip);
const decompress = promisify(gunzip);

/** One poll. It stays its session's link until the next, so it must not keep the request alive. */
class PollLink extends Link {
  private reply: Buffer | undefined;

  constructor(token: EnrollmentToken) {
    super('http', token);
  }

  send(message: Buffer, encodedOffer?: Buffer): void {
    this.reply = encodedOffer ? Buffer.concat([message, encodedOffer]) : message;
  }

  ping(): void {}

  defersOffer(): boolean {
    return false;
  }

  takeReply(): Buffer {
    const { reply = Buffer.alloc(0) } = this;
    this.reply = undefined;
    return reply;
  }
}

export async function answerPoll(
  context: TransportContext,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  try {
    const { status, body } = await exchange(context, request);
    const compresses = body.length > WORTH_COMPRESSING_BYTES && acceptsGzip(request);
    const payload = compresses ? await compress(body) : body;
    response.writeHead(status, {
      'Content-Type': OPAMP_CONTENT_TYPE,
      'Content-Length': payload.length,
      ...(compresses && { 'Content-Encoding': 'gzip' }),
    });
    response.end(payload);
  } catch (error) {
    const { status, message, headers } = asRejection(error, context.log);
    response.writeHead(status, { ...headers, 'Content-Type': 'text/plain' }).end(`${message}\n`);
  }
}

async function exchange(
  { settings, gatekeeper, switchboard, sessions, metrics }: TransportContext,
  request: IncomingMessage,
): Promise<{ status: number; body: Buffer }> {
  assertOpampPath(request);
  const token = await gatekeeper.authenticate(request);
  assertIsPoll(request);
  const bytes = await readBody(request, settings.limits.opampMessage);
  metrics.messages.inc();
  const screened = screen(() => bytes, settings.limits.attributes);
  if ('refusal' in screened) return { status: 400, body: screened.refusal };

  const session = sessions.byUid.get(screened.uid);
  if (session) gatekeeper.admitPoll(session, token);
  else gatekeeper.admit();
  const link = new PollLink(token);
  try {
    await switchboard.receive(link, screened.message, screened.uid);
  } catch (error) {
    throw error instanceof LookupError ? gatekeeper.unavailable() : error;
  }
  return { status: 200, body: link.takeReply() };
}

function assertIsPoll({ method, headers }: IncomingMessage): void {
  const advice = `POST with Content-Type ${OPAMP_CONTENT_TYPE}, or upgrade to WebSocket.`;
  if (method !== 'POST') throw new Rejection(405, advice, { Allow: 'POST' });
  const type = headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  if (type !== OPAMP_CONTENT_TYPE) throw new Rejection(415, advice);
}

function acceptsGzip({ headers }: IncomingMessage): boolean {
  const codings = String(headers['accept-encoding'] ?? '').split(',');
  return codings.some((coding) => /^\s*gzip\s*(;\s*q=(?!0(\.0*)?\s*$)[\d.]+\s*)?$/i.test(coding));
}

async function readBody(request: IncomingMessage, limit: number): Promise<Buffer> {
  const encoding = request.headers['content-encoding']?.trim().toLowerCase() ?? 'identity';
  if (encoding !== 'identity' && encoding !== 'gzip') {
    throw new Rejection(415, 'Send the body as it is, or with Content-Encoding gzip.');
  }
  const raw = await collect(request, limit);
  if (encoding === 'identity') return raw;
  try {
    return await decompress(raw, { maxOutputLength: limit });
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge(limit);
    throw new Rejection(400, 'The body is not valid gzip. Send it whole, or uncompressed.');
  }
}

/** Past the limit the rest is read and dropped, so that the sender gets to see the refusal. */
function collect(request: IncomingMessage, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let parts: Buffer[] = [];
    let size = 0;
    request.on('data', (part: Buffer) => {
      size += part.length;
      if (size <= limit) return parts.push(part);
      parts = [];
      reject(tooLarge(limit));
    });
    request.on('end', () => resolve(Buffer.concat(parts)));
    request.on('error', () => reject(new Rejection(400, 'The body was cut off.')));
  });
}

function tooLarge(limit: number): Rejection {
  const cause = `The message is over the limit of ${formatBytes(limit)}, uncompressed.`;
  return new Rejection(413, `${cause} Send less, or raise limits.opampMessage.`);
}
