import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import { TLSSocket } from 'node:tls';
import { onTestFinished } from 'vitest';

const UNAUTHENTICATED = { ':status': 200, 'content-type': 'application/grpc', 'grpc-status': 16 };
const SSL_REQUEST = Buffer.from('0000000804d2162f', 'hex');

/** Passes gRPC over TLS on to a real Temporal, if the client has a certificate of `ca`, or `apiKey`. */
export async function aTemporalFront(address, { pems, ca, apiKey }) {
  const server = http2.createSecureServer({ ...pems, ca, requestCert: ca !== undefined });
  const front = { passed: new Set(), refused: new Set() };
  const upstream = http2.connect(`http://${address}`).on('error', () => {});
  onTestFinished(() => upstream.destroy());

  server.on('stream', (call, headers) => {
    const method = headers[':path'].split('/').at(-1);
    call.on('error', () => {});
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      front.refused.add(method);
      const refusal = { ...UNAUTHENTICATED, 'grpc-message': 'Request unauthorized.' };
      return call.respond(refusal, { endStream: true });
    }
    front.passed.add(method);
    if (!upstream.destroyed) relay(call, upstream.request({ ...headers, ':scheme': 'http' }));
  });
  return Object.assign(front, { address: `127.0.0.1:${await listen(server)}` });
}

function relay(call, onward) {
  let trailers = {};
  call.on('close', () => onward.close(http2.constants.NGHTTP2_CANCEL)).pipe(onward);
  onward.on('error', () => call.destroy());
  onward.on('trailers', (received) => (trailers = received));
  onward.on('response', (headers) => {
    if (call.closed || call.destroyed) return;
    if ('grpc-status' in headers) return call.respond(headers, { endStream: true });
    call.respond(headers, { waitForTrailers: true });
    onward.pipe(call.on('wantTrailers', () => call.sendTrailers(trailers)));
  });
}

/** Takes only clients that ask for TLS, in front of a real Postgres. Keeps what they `sent`. */
export async function aPostgresFront(url, pems) {
  const { hostname: host, port } = new URL(url);
  const front = { sent: '' };
  const server = net.createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', (first) => {
      if (!first.equals(SSL_REQUEST)) return socket.destroy();
      socket.write('S');
      const client = new TLSSocket(socket, { ...pems, isServer: true });
      const upstream = net.connect({ host, port: Number(port) });
      client.on('data', (bytes) => (front.sent += bytes));
      client.on('error', () => {}).on('close', () => upstream.destroy());
      upstream.on('error', () => client.destroy());
      client.pipe(upstream).pipe(client);
    });
  });
  const address = { hostname: '127.0.0.1', port: await listen(server) };
  return Object.assign(front, { url: Object.assign(new URL(url), address).href });
}

async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}
