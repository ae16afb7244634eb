import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** After this the server's end of a lost connection closes, as its keepalive would see to. */
const SERVER_GIVES_UP_MS = 60_000;

/** `startProxy` for the length of the running test. */
export async function aProxy(target, options = {}) {
  const proxy = await startProxy(target, options);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** A TCP proxy on loopback in front of `target`. With `idleMs`, it resets quiet connections. */
export async function startProxy(target, { idleMs } = {}) {
  const { hostname: host, port } = new URL(target);
  const pairs = new Set();
  const watchers = new Set();
  let treatNewcomer;

  const server = createServer((client) => {
    if (treatNewcomer === reset) return client.destroy();
    const pair = join(client, connect({ host, port: Number(port) }));
    pairs.add(pair);
    client.on('close', () => pairs.delete(pair));
    client.on('data', (bytes) => watchers.forEach((watcher) => watcher(bytes)));
    if (idleMs) client.setTimeout(idleMs, () => client.destroy());
    treatNewcomer?.(pair);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function treatAll(treat) {
    treatNewcomer = treat;
    pairs.forEach(treat);
  }

  return {
    url: Object.assign(new URL(target), { hostname: '127.0.0.1', port: server.address().port })
      .href,
    /** Ends every connection, and refuses new ones until `mend`. */
    cut: () => treatAll(reset),
    /** Holds all bytes back until `mend`, and loses none. */
    stall: () => treatAll(hold),
    /** Connections that are open, or opened before `mend`, stay silent for good. */
    blackHole: () => treatAll(lose),
    mend() {
      treatNewcomer = undefined;
      for (const { sockets } of pairs) sockets.forEach((socket) => socket.resume());
    },
    /** `watcher` sees what clients send, once it is passed on. Returns how to end that. */
    watch(watcher) {
      watchers.add(watcher);
      return () => watchers.delete(watcher);
    },
    close() {
      treatAll(reset);
      server.close();
    },
  };
}

function join(client, upstream) {
  const pair = { sockets: [client, upstream], upstream, isLost: false };
  for (const [from, to] of [pair.sockets, pair.sockets.toReversed()]) {
    from.setNoDelay();
    from.on('data', (bytes) => pair.isLost || to.write(bytes));
    from.on('error', () => undefined);
    from.on('close', () => pair.isLost || to.destroySoon());
  }
  return pair;
}

function reset({ sockets }) {
  for (const socket of sockets) socket.destroy();
}

function hold({ sockets }) {
  for (const socket of sockets) socket.pause();
}

function lose(pair) {
  pair.isLost = true;
  // A client that hangs up gets no answer to that either.
  pair.sockets[0].allowHalfOpen = true;
  setTimeout(() => pair.upstream.destroy(), SERVER_GIVES_UP_MS).unref();
}
