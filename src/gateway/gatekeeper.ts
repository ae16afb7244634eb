import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { isValid, type EnrollmentToken } from '../domain/access/enrollment.js';
import { toMillis } from '../domain/duration.js';
import type { Settings } from '../server/settings.js';
import { Allowance, BURST_SECONDS } from './allowance.js';
import type { Catalog } from './catalog.js';
import type { Clock } from './clock.js';
import type { Feed } from './feed.js';
import type { Lease } from './lease.js';
import type { GatewayMetrics } from './metrics.js';
import type { Session } from './session.js';

/** For Postgres, Temporal, logs and polls. */
const SPARE_FILES = 200;
const OUTAGE_RETRY_SECONDS = 5;
/** The next attempt is likely to reach another gateway. */
const DRAIN_RETRY_SECONDS = 1;

export class Rejection extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

interface GatekeeperOptions {
  settings: Settings;
  catalog: Catalog;
  feed: Feed;
  lease: Lease;
  clock: Clock;
  metrics: GatewayMetrics;
}

/**
 * Decides at the handshake. An agent redials at once when an accepted socket closes, and backs
 * off only after a refused handshake, so this is the one place where load can be shed.
 */
export class Gatekeeper {
  /** It takes nobody new. */
  isDraining = false;
  private readonly maxConnections: number;
  private readonly handshakes = new Allowance();

  constructor(private readonly options: GatekeeperOptions) {
    this.maxConnections = options.settings.limits.connections ?? openFileLimit() - SPARE_FILES;
  }

  async authenticate({ headers }: IncomingMessage): Promise<EnrollmentToken> {
    const { catalog, feed, lease, clock } = this.options;
    const secret = /^Bearer +(\S+) *$/i.exec(headers.authorization ?? '')?.[1];
    if (!secret) throw this.unauthorized('Send "Authorization: Bearer" with an enrollment token.');

    // It may have been created a moment ago.
    if (!catalog.tokenFor(secret)) {
      if (!lease.reachesDatabase) throw this.unavailable();
      await feed.pump.run().catch(() => Promise.reject(this.unavailable()));
    }
    const token = catalog.tokenFor(secret);
    if (token && isValid(token, clock.now())) return token;
    throw this.unauthorized(
      'This enrollment token is unknown, revoked or expired. Make one with "tidegate tokens create".',
    );
  }

  /** Call this for each new socket, with the number of open ones, and for each new poller. */
  admit(openSockets = 0): void {
    const { settings, lease } = this.options;
    if (this.isDraining)
      throw this.retryLater(503, 'The gateway is stopping.', DRAIN_RETRY_SECONDS);
    if (!lease.reachesDatabase) throw this.unavailable();
    if (openSockets >= this.maxConnections) {
      throw this.shed(503, `This gateway holds its limit of ${this.maxConnections} connections.`);
    }
    const rate = settings.limits.handshakesPerSecond;
    if (this.handshakes.take(rate, 2 * rate)) return;
    throw this.shed(429, `The limit is ${rate} new handshakes a second.`);
  }

  /** Call this for each poll of an agent that the gateway holds. */
  admitPoll(session: Session, token: EnrollmentToken): void {
    // Or another token could use up its polls.
    if (token.id !== session.link.token.id) return this.admit();
    const rate = this.options.settings.limits.messagesPerSecond;
    session.polls ??= new Allowance();
    if (session.polls.take(rate, BURST_SECONDS * rate)) return;
    throw this.retryLater(429, `The limit is ${rate} polls a second for each agent.`, 1);
  }

  unavailable(): Rejection {
    return this.retryLater(503, 'The gateway cannot reach its database.', OUTAGE_RETRY_SECONDS);
  }

  private shed(status: number, cause: string): Rejection {
    return this.retryLater(
      status,
      cause,
      toMillis(this.options.settings.gateway.retryAfter) / 1000,
    );
  }

  private retryLater(status: number, cause: string, seconds: number): Rejection {
    // Spread out, or all who were turned away together would return together.
    const wait = Math.max(1, Math.floor(seconds * (1 + Math.random())));
    return this.rejection(status, `${cause} Try again in ${wait} s.`, { 'Retry-After': `${wait}` });
  }

  private unauthorized(message: string): Rejection {
    return this.rejection(401, message, { 'WWW-Authenticate': 'Bearer' });
  }

  private rejection(status: number, message: string, headers: Record<string, string>): Rejection {
    this.options.metrics.rejections.inc({ status });
    return new Rejection(status, message, headers);
  }
}

function openFileLimit(): number {
  try {
    const limits = readFileSync('/proc/self/limits', 'utf8');
    return Number(/^Max open files\s+(\d+)/m.exec(limits)?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}
