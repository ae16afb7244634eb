import { once } from 'node:events';
import { createServer, STATUS_CODES } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import {
  decodeAgentMessage,
  encodeServerMessage,
  frame,
  unframe,
} from '../../../src/opamp/codec.js';

export const TRANSPORTS = ['websocket', 'http'];

/** Client options that keep a test short. */
export const QUICK = { heartbeatMs: 20, backoff: { initialMs: 10, maxMs: 50 } };

export const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 5 });

export function offerOf(hash, bodies) {
  const files = Object.entries(bodies).map(([key, body]) => ({
    key,
    body: Buffer.from(body),
    contentType: 'text/yaml',
  }));
  return { remoteConfig: { hash: Buffer.from(hash), files } };
}

/** An OpAMP server that records what it hears and says what it is told to, for one test. */
export async function startServer({ gzip = false, tls } = {}) {
  const http = tls ? createTlsServer(tls) : createServer();
  const sockets = new WebSocketServer({ noServer: true });
  const server = {
    url: '',
    /** Messages that were accepted. */
    messages: [],
    /** The headers of every request and handshake, refused ones too. */
    attempts: [],
    /** `{ status, headers }` for the next attempts, one each. */
    refusals: [],
    /** Parts of a message, or raw bytes, for the next replies, one each. */
    replies: [],
    /** Its sockets then stay open, and answer nothing. */
    isMute: false,
    reported: (part) => server.messages.filter((m) => part in m).map((m) => m[part]),
    async close() {
      for (const socket of sockets.clients) socket.terminate();
      http.closeAllConnections();
      await new Promise((resolve) => http.close(resolve));
    },
  };

  function answer(bytes) {
    const message = decodeAgentMessage(bytes);
    server.messages.push(message);
    const reply = server.replies.shift();
    if (Buffer.isBuffer(reply)) return reply;
    return encodeServerMessage({ instanceUid: message.instanceUid, ...reply });
  }

  http.on('request', async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    server.attempts.push({ path: request.url, ...request.headers });
    const refusal = server.refusals.shift();
    if (refusal) return response.writeHead(refusal.status, refusal.headers).end();
    if (!gzip) return response.end(answer(body));
    response.writeHead(200, { 'Content-Encoding': 'gzip' }).end(gzipSync(answer(body)));
  });

  http.on('upgrade', (request, connection, head) => {
    server.attempts.push({ path: request.url, ...request.headers });
    connection.on('error', () => connection.destroy());
    const refusal = server.refusals.shift();
    if (refusal) {
      const headers = Object.entries(refusal.headers ?? {}).map((pair) => pair.join(': '));
      const status = `HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}`;
      return connection.resume().end([status, ...headers, '', ''].join('\r\n'));
    }
    sockets.handleUpgrade(request, connection, head, (socket) => {
      socket.on('message', (data) => {
        const reply = frame(answer(unframe(data)));
        if (!server.isMute) socket.send(reply);
      });
    });
  });

  await once(http.listen(0, '127.0.0.1'), 'listening');
  server.url = `${tls ? 'wss' : 'ws'}://127.0.0.1:${http.address().port}`;
  onTestFinished(server.close);
  return server;
}
