import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP proxy on loopback in front of `target`. With `idleMs`, it resets quiet connections. */
export async function aProxy(target, { idleMs } = {}) {
  const { hostname: host, port } = new URL(target);
  const sockets = new Set();
  let isCut = false;
  let isStalled = false;

  const server = createServer((client) => {
    if (isCut) return client.destroy();
    const upstream = connect({ host, port: Number(port) });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.setNoDelay().pipe(to);
      if (isStalled) from.pause();
      from.on('error', () => to.destroy());
      from.on('close', () => {
        sockets.delete(from);
        to.destroy();
      });
    }
    if (idleMs) client.setTimeout(idleMs, () => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const proxy = {
    url: Object.assign(new URL(target), { hostname: '127.0.0.1', port: server.address().port })
      .href,
    /** Ends every connection, and refuses new ones until `mend`. */
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    /** Keeps and accepts connections, but passes nothing on until `mend`. */
    stall() {
      isStalled = true;
      for (const socket of sockets) socket.pause();
    },
    mend() {
      isCut = false;
      if (isStalled) for (const socket of sockets) socket.resume();
      isStalled = false;
    },
  };
  onTestFinished(() => {
    proxy.cut();
    server.close();
  });
  return proxy;
}
