import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * Hands connections to the gateways in turn, and returns its OpAMP URL. It has no health checks,
 * so agents also meet gateways that are dead, frozen or cut off.
 */
export async function startBalancer(gateways) {
  const urls = gateways.map(({ opampUrl }) => new URL(opampUrl));
  let accepted = 0;

  const server = createServer({ noDelay: true }, (client) => {
    const { hostname: host, port } = urls[accepted++ % urls.length];
    const upstream = connect({ host, port: Number(port), noDelay: true });
    client.pipe(upstream).pipe(client);
    client.on('error', () => upstream.destroy());
    upstream.on('error', () => client.destroy());
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  return Object.assign(new URL(urls[0]), { port: server.address().port }).href;
}
