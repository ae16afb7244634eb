import type { IncomingMessage, ServerResponse } from 'node:http';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Logger } from './logger.js';
import { Check } from './readiness.js';
import { ROLES, type RoleName } from './role.js';

/** Collecting these would stall a full gateway on every scrape. It counts its sockets itself. */
const WALK_EVERY_SOCKET = [
  'process_open_fds',
  'nodejs_active_handles',
  'nodejs_active_handles_total',
  'nodejs_active_resources',
  'nodejs_active_resources_total',
];

/** `/healthz`, `/readyz` and `/metrics`, on each port of a process. */
export class Probes {
  readonly metrics = new Registry();
  private readonly checks: Check[] = [];

  constructor(
    private readonly roles: readonly RoleName[],
    private readonly log: Logger,
  ) {
    collectDefaultMetrics({ register: this.metrics });
    for (const name of WALK_EVERY_SOCKET) this.metrics.removeSingleMetric(name);
    this.exportReadiness();
  }

  /**
   * A check that is named after a role counts for that role, and any other for all. Its error's
   * message is public. It must not hang: see `expectAnswer`.
   */
  require(name: string, test: () => unknown): void {
    this.checks.push(new Check(name, test, this.log));
  }

  /** Returns whether the request was one of its own. `served` is the role that owns the port. */
  answer(request: IncomingMessage, response: ServerResponse, served?: RoleName): boolean {
    if (request.method !== 'GET' && request.method !== 'HEAD') return false;
    const [path, query] = request.url?.split('?') ?? [];
    if (path === '/healthz') sendJson(response, 200, { ok: true });
    else if (path === '/readyz') void this.answerReadiness(response, this.askedFor(query, served));
    else if (path === '/metrics') void this.answerMetrics(response);
    else return false;
    return true;
  }

  private askedFor(query: string | undefined, served: RoleName | undefined): readonly string[] {
    const named = new URLSearchParams(query).get('roles')?.split(',');
    return named ?? (served ? [served] : this.roles);
  }

  private async answerReadiness(response: ServerResponse, roles: readonly string[]): Promise<void> {
    const own = this.checks.filter((check) => roles.some((role) => countsFor(check, role)));
    const rest = this.checks.filter((check) => !own.includes(check));
    // Not awaited, or what hangs for another role would make this answer late.
    for (const check of rest) void check.run();
    await Promise.all(own.map((check) => check.run()));

    const problems = problemsOf(own);
    if (!roles.every((role) => this.roles.some((running) => running === role))) {
      problems.roles = `This process runs only ${this.roles.join(', ')}.`;
    }
    const ok = Object.keys(problems).length === 0;
    sendJson(response, ok ? 200 : 503, { ok, problems, otherRoles: problemsOf(rest) });
  }

  private async answerMetrics(response: ServerResponse): Promise<void> {
    try {
      const text = await this.metrics.metrics();
      response.writeHead(200, { 'Content-Type': this.metrics.contentType }).end(text);
    } catch (error) {
      this.log.error({ err: error }, 'Cannot collect the metrics.');
      response.writeHead(500).end();
    }
  }

  private exportReadiness(): void {
    const ready: Gauge = new Gauge({
      name: 'tidegate_ready',
      help: 'Whether the role has all that it needs.',
      labelNames: ['role'],
      registers: [this.metrics],
      collect: async () => {
        await Promise.all(this.checks.map((check) => check.run()));
        for (const role of this.roles) {
          const fails = this.checks.some((check) => countsFor(check, role) && check.problem);
          ready.set({ role }, Number(!fails));
        }
      },
    });
  }
}

function countsFor({ name }: Check, role: string): boolean {
  return name === role || !ROLES.some((each) => each === name);
}

function problemsOf(checks: Check[]): Record<string, string> {
  const failing = checks.flatMap(({ name, problem }) =>
    problem ? [[name, problem] as const] : [],
  );
  return Object.fromEntries(failing);
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}
