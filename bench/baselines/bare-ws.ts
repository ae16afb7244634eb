// A baseline on nothing but `ws`. It answers each message, broadcasts a config, and stores nothing.
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { encodeOffer, encodeServerMessage, frame } from '../../src/opamp/codec.js';

const EMPTY_REPLY = frame(encodeServerMessage({ instanceUid: Buffer.alloc(16) }));

const server = createServer(async (request, response) => {
  const body = await buffer(request);
  const hash = createHash('sha256').update(body).digest();
  const offer = frame(encodeOffer({ hash, files: [{ key: '', body, contentType: 'text/yaml' }] }));
  for (const socket of sockets.clients) socket.send(offer);
  response.end();
});

const sockets = new WebSocketServer({ server });
sockets.on('connection', (socket) => socket.on('message', () => socket.send(EMPTY_REPLY)));

server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () =>
  console.log(server.address().port),
);
// Standard input closes when the benchmark ends, however it ends.
process.stdin.on('end', () => process.exit()).resume();
