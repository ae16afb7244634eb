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
  private readonly sparingOthers = new Set<Check>();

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

  /** Its failure leaves the ports of other roles ready, and so in their load balancers. */
  requireOfRoleAlone(role: RoleName, test: () => unknown): void {
    const check = new Check(role, test, this.log);
    this.checks.push(check);
    this.sparingOthers.add(check);
  }

  /** Returns whether the request was one of its own. `served` is the role that owns the port. */
  answer(request: IncomingMessage, response: ServerResponse, served?: RoleName): boolean {
    if (request.method !== 'GET' && request.method !== 'HEAD') return false;
    const [path, query] = request.url?.split('?') ?? [];
    if (path === '/healthz') sendJson(response, 200, { ok: true });
    else if (path === '/readyz') void this.answerReadiness(response, query, served);
    else if (path === '/metrics') void this.answerMetrics(response);
    else return false;
    return true;
  }

  private async answerReadiness(
    response: ServerResponse,
    query: string | undefined,
    served: RoleName | undefined,
  ): Promise<void> {
    const named = new URLSearchParams(query).get('roles');
    const roles = named === null || named === 'all' ? this.roles : named.split(',');
    const isLenient = named === null && served !== undefined;
    const own = this.checks
      .filter((check) => roles.some((role) => countsFor(check, role)))
      .filter((check) => !(isLenient && this.sparingOthers.has(check)));
    const rest = this.checks.filter((check) => !own.includes(check));
    // Not awaited, or what hangs for another role would make this answer late.
    for (const check of rest) void check.run();
    await Promise.all(own.map((check) => check.run()));

    const problems = problemsOf(own);
    if (!roles.every((role) => this.roles.some((running) => running === role))) {
      problems.roles = `This process runs only ${this.roles.join(', ')}.`;
    }
    const ok = Object.keys(problems).length === 0;
    const otherRoles = problemsOf(rest.filter(({ name }) => !(name in problems)));
    sendJson(response, ok ? 200 : 503, { ok, problems, otherRoles });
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

/** The first for each name. */
function problemsOf(checks: Check[]): Record<string, string> {
  const problems: Record<string, string> = {};
  for (const { name, problem } of checks) {
    if (problem) problems[name] ??= problem;
  }
  return problems;
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}
