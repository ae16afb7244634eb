import { DomainError } from '../../domain/errors.js';
import { rawRoute } from '../raw-route.js';
import { changeEventSchema } from '../views/event.js';

/** Below the idle limits of proxies. */
const HEARTBEAT_MS = 15_000;
const MAX_UNREAD_BYTES = 256 * 1024;

const HEADERS = {
  'Content-Type': 'text/event-stream',
  'X-Accel-Buffering': 'no',
  // Or the socket of a stream that has ended stays open, and a stopping server waits for it.
  Connection: 'close',
};

export const eventRoutes = [
  rawRoute({
    method: 'get',
    path: '/events',
    summary: 'Follow what changes, as server-sent events',
    permission: 'read',
    status: 200,
    contentType: 'text/event-stream',
    response: changeEventSchema,
    serve({ request, response, events, identify }) {
      // It left while it was being authenticated, and so no `close` will follow.
      if (response.destroyed) return Promise.resolve();
      response.writeHead(200, HEADERS);
      if (request.method === 'HEAD') {
        response.end();
        return Promise.resolve();
      }

      const send = (text: string): void => {
        if (response.writableLength > MAX_UNREAD_BYTES) response.destroy();
        else if (!response.writableEnded) response.write(text);
      };
      const endUnlessAllowed = (): void => {
        identify().catch((error) => error instanceof DomainError && response.end());
      };
      const heartbeat = setInterval(() => {
        send(': still here\n\n');
        endUnlessAllowed();
      }, HEARTBEAT_MS);
      const unsubscribe = events.subscribe({
        hear(changes) {
          send(changes.map((change) => `data: ${JSON.stringify(change)}\n\n`).join(''));
          if (changes.some(({ kind }) => kind === 'user' || kind === 'all')) endUnlessAllowed();
        },
        end: () => response.end(),
      });
      response.on('close', () => {
        clearInterval(heartbeat);
        unsubscribe();
      });
      return Promise.resolve();
    },
  }),
];
