import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

/** Self-signed, for this machine and for `hooks.test`. Trust it by its `file`. */
export function aCertificate(folder) {
  const [keyFile, file] = [join(folder, 'key.pem'), join(folder, 'certificate.pem')];
  const names = 'subjectAltName=IP:127.0.0.1,IP:127.0.0.2,DNS:localhost,DNS:hooks.test';
  const kind = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test'.split(' ');
  execFileSync('openssl', [...kind, '-addext', names, '-keyout', keyFile, '-out', file], {
    stdio: 'pipe',
  });
  return { file, key: readFileSync(keyFile), cert: readFileSync(file) };
}

/**
 * An HTTP server that keeps its `requests`. `answer(request)` gives a status, or
 * `{ status, headers, body }`. While `isDown`, it resets each connection but keeps its port.
 */
export async function startServer({ answer = () => 200, host = '127.0.0.1', port = 0, tls } = {}) {
  const server = tls ? createTlsServer(tls) : createServer();
  const sockets = new Set();
  const handle = { server, answer, requests: [], connections: 0, isDown: false };

  server.on('connection', (socket) => {
    handle.connections += 1;
    if (handle.isDown) return socket.destroy();
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
  });
  server.on('request', async (incoming, response) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const request = { method, url, headers, body, time: Date.now() };
    handle.requests.push(request);
    const given = await handle.answer(request);
    const reply = typeof given === 'number' ? { status: given } : given;
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(port, host), 'listening');

  const dropConnections = () => sockets.forEach((socket) => socket.destroy());
  return Object.assign(handle, {
    port: server.address().port,
    origin: `${tls ? 'https' : 'http'}://${host}:${server.address().port}`,
    goDown() {
      handle.isDown = true;
      dropConnections();
    },
    async stop() {
      dropConnections();
      await once(server.close(), 'close');
    },
  });
}

/**
 * An HTTP proxy that answers plain requests itself, and tunnels only to `target`, whatever name
 * it is asked for. Without a target it refuses tunnels.
 */
export async function startHttpProxy(target, options) {
  const proxy = Object.assign(await startServer(options), { tunnels: [] });
  proxy.server.on('connect', (request, client) => {
    proxy.tunnels.push(request.url);
    client.on('error', () => client.destroy());
    if (!target) return client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const upstream = connect(target.port, '127.0.0.1', () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', () => client.destroy());
    client.on('close', () => upstream.destroy());
  });
  return proxy;
}

/** An answer that never comes. */
export const hang = () => new Promise(() => {});
