import type { IncomingMessage, ServerResponse } from 'node:http';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { messageOf } from '../domain/errors.js';

/** Collecting these would stall a full gateway on every scrape. It counts its sockets itself. */
const WALK_EVERY_SOCKET = [
  'process_open_fds',
  'nodejs_active_handles',
  'nodejs_active_handles_total',
  'nodejs_active_resources',
  'nodejs_active_resources_total',
];

/** `/healthz`, `/readyz` and `/metrics`, for all roles of a process, on each of its ports. */
export class Probes {
  readonly metrics = new Registry();
  private readonly checks = new Map<string, () => unknown>();

  constructor() {
    collectDefaultMetrics({ register: this.metrics });
    for (const name of WALK_EVERY_SOCKET) this.metrics.removeSingleMetric(name);
  }

  /** The process is ready while no `check` throws. */
  require(name: string, check: () => unknown): void {
    this.checks.set(name, check);
  }

  /** Returns whether the request was one of its own. */
  answer(request: IncomingMessage, response: ServerResponse): boolean {
    const path = request.url?.split('?')[0];
    if (request.method !== 'GET' && request.method !== 'HEAD') return false;
    if (path === '/healthz') sendJson(response, 200, { ok: true });
    else if (path === '/readyz') void this.answerReadiness(response);
    else if (path === '/metrics') void this.answerMetrics(response);
    else return false;
    return true;
  }

  private async answerReadiness(response: ServerResponse): Promise<void> {
    const problems: Record<string, string> = {};
    for (const [name, check] of this.checks) {
      try {
        await check();
      } catch (error) {
        problems[name] = messageOf(error);
      }
    }
    const ok = Object.keys(problems).length === 0;
    sendJson(response, ok ? 200 : 503, { ok, problems });
  }

  private async answerMetrics(response: ServerResponse): Promise<void> {
    const text = await this.metrics.metrics();
    response.writeHead(200, { 'Content-Type': this.metrics.contentType }).end(text);
  }
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}
