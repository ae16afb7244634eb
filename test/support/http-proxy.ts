import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished } from 'vitest';

/** An HTTP proxy that forwards to the stand-in, whatever host it is asked for. */
export async function aProxyTo({ origin }) {
  const proxy = createServer((asked, response) => {
    const { pathname, search } = new URL(asked.url);
    const headers = { ...asked.headers, via: '1.1 proxy' };
    request(`${origin}${pathname}${search}`, { headers, agent: false }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    }).end();
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}`;
}
