import { DEFAULT_OPAMP_PATH } from '../protocol.js';

export type TransportKind = 'websocket' | 'http';

export interface Backoff {
  initialMs: number;
  maxMs: number;
}

const DEFAULT_BACKOFF: Backoff = { initialMs: 500, maxMs: 60_000 };
const BACKOFF_GROWTH = 1.5;
const MAX_RETRY_AFTER_MS = 24 * 60 * 60 * 1000;
const SCHEMES = ['ws:', 'wss:', 'http:', 'https:'];

/** Which of the server's addresses to try, and how long to wait after one has failed. */
export class Endpoints {
  readonly transport: TransportKind;
  private readonly urls: string[];
  private index = 0;
  private failures = 0;

  constructor(
    url: string | string[],
    transport?: TransportKind,
    private readonly backoff = DEFAULT_BACKOFF,
  ) {
    const urls = [url].flat().map(parseUrl);
    if (!urls[0]) throw new Error('The list of OpAMP URLs is empty. Give at least one.');
    this.transport = transport ?? (urls[0].protocol.startsWith('ws') ? 'websocket' : 'http');
    this.urls = urls.map((each) => forTransport(each, this.transport));
  }

  get current(): string {
    return this.urls[this.index]!;
  }

  succeeded(): void {
    this.failures = 0;
  }

  /** The wait after a good connection has ended. A server that restarts drops all agents at once. */
  dropped(): number {
    return Math.random() * Math.min(this.backoff.initialMs, DEFAULT_BACKOFF.initialMs);
  }

  /** Moves on to the next address, and returns the milliseconds to wait before trying it. */
  failed(retryAfter?: string): number {
    this.index = (this.index + 1) % this.urls.length;
    const { initialMs, maxMs } = this.backoff;
    const delay = Math.min(maxMs, initialMs * BACKOFF_GROWTH ** this.failures++);
    // The jitter comes on top of Retry-After, or agents turned away together would return together.
    return parseRetryAfter(retryAfter) + delay * (0.5 + Math.random() / 2);
  }
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !SCHEMES.includes(url.protocol)) {
    throw new Error(`"${text}" is not an OpAMP URL. Start it with ws, wss, http or https.`);
  }
  return url;
}

function forTransport(url: URL, transport: TransportKind): string {
  const secure = url.protocol === 'wss:' || url.protocol === 'https:';
  const scheme = (transport === 'websocket' ? 'ws' : 'http') + (secure ? 's' : '');
  const path = url.pathname === '/' ? DEFAULT_OPAMP_PATH : url.pathname;
  return `${scheme}://${url.host}${path}${url.search}`;
}

/** The header holds either seconds or a date. */
function parseRetryAfter(header: string | undefined): number {
  if (!header) return 0;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : 0;
}
