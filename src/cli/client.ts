import type { HeldChangeView } from '../api/views/proposal.js';
import { handshakeRemedy } from '../domain/access/handshake.js';
import { messageOf } from '../domain/errors.js';
import { AwaitsApproval, Failure, Misuse, Refusal, Unreachable } from './errors.js';

export interface Server {
  url: string;
  token: string;
  /** What to try if the server cannot be reached or refuses the token. */
  advice?: string;
}

export interface Page<Item> {
  items: Item[];
  total: number;
  next: string | null;
}

type Query = Record<string, string | number | boolean | undefined>;

const PAGE_SIZE = 1000;
const REQUEST_TIMEOUT_MS = 120_000;

/** A template for API paths, in which a name can never be more than one segment. */
export function path(parts: TemplateStringsArray, ...names: string[]): string {
  const segments = names.map((name) => {
    // URLs resolve these even when encoded, and a request would land on the parent resource.
    if (/^\.{0,2}$/.test(name)) throw new Misuse(`"${name}" is not a name. Give a name or an id.`);
    return encodeURIComponent(name);
  });
  return String.raw(parts, ...segments);
}

export class Api {
  constructor(
    private readonly server: Server,
    private readonly signal?: AbortSignal,
  ) {}

  get url(): string {
    return this.server.url;
  }

  /** The same server, with requests that end when `signal` aborts. */
  until(signal: AbortSignal): Api {
    return new Api(this.server, signal);
  }

  get<Answer>(resource: string, query: Query = {}): Promise<Answer> {
    return this.send('GET', withQuery(resource, query));
  }

  /** The text of a file as it arrives. It takes as long as it takes, and throws if it breaks off. */
  async download(resource: string, query: Query, type: string): Promise<AsyncIterable<string>> {
    const request = this.requestOf('GET');
    const response = await this.reach(() => fetch(this.urlOf(withQuery(resource, query)), request));
    const isFile = response.ok && response.headers.get('Content-Type')?.startsWith(type);
    if (isFile && response.body) return textOf(response.body);
    throw this.failureOf(response, parseObject(await this.reach(() => response.text())));
  }

  /** Undefined if there is no such thing. */
  find<Answer>(resource: string): Promise<Answer | undefined> {
    return this.get<Answer>(resource).catch((error) => {
      if (error instanceof Refusal && error.problem.status === 404) return undefined;
      throw error;
    });
  }

  /** Follows the cursors to the end, or until it has `limit` items. */
  async list<Item>(resource: string, query: Query = {}, limit = Infinity): Promise<Page<Item>> {
    const items: Item[] = [];
    let page: Page<Item> | undefined;
    do {
      const paging = {
        limit: Math.min(PAGE_SIZE, limit - items.length),
        cursor: page?.next ?? undefined,
      };
      page = await this.get<Page<Item>>(resource, { ...query, ...paging });
      items.push(...page.items);
    } while (page.next !== null && items.length < limit);
    return { ...page, items };
  }

  post<Answer>(resource: string, body: object): Promise<Answer> {
    return this.send('POST', resource, body);
  }

  put<Answer>(resource: string, body: object, ifMatch?: string): Promise<Answer> {
    return this.send('PUT', resource, body, ifMatch);
  }

  patch<Answer>(resource: string, body: object): Promise<Answer> {
    return this.send('PATCH', resource, body);
  }

  delete(resource: string, body: object): Promise<void> {
    return this.send('DELETE', resource, body);
  }

  private async send<Answer>(
    method: string,
    resource: string,
    body?: object,
    ifMatch?: string,
  ): Promise<Answer> {
    const { response, text } = await this.exchange(method, resource, body, ifMatch);
    if (response.status === 204) return undefined as Answer;
    const answer = parseObject(text);
    // An operator plan is always a proposal, and its command tells of that itself.
    if (response.status === 202 && answer && 'proposal' in answer && !('steps' in answer)) {
      throw new AwaitsApproval((answer as HeldChangeView).proposal);
    }
    if (response.ok && answer) return answer as Answer;
    throw this.failureOf(response, answer);
  }

  private async exchange(
    method: string,
    resource: string,
    body?: object,
    ifMatch?: string,
  ): Promise<{ response: Response; text: string }> {
    const request = this.requestOf(method, body, ifMatch);
    const signals = [AbortSignal.timeout(REQUEST_TIMEOUT_MS), this.signal ?? []].flat();
    const signal = AbortSignal.any(signals);
    return this.reach(async () => {
      const response = await fetch(this.urlOf(resource), { ...request, signal });
      return { response, text: await response.text() };
    });
  }

  private urlOf(resource: string): string {
    return `${this.url}/api/v1${resource}`;
  }

  private requestOf(method: string, body?: object, ifMatch?: string): RequestInit {
    const { token } = this.server;
    // Checked here, since the error for an invalid header would quote the token.
    if (!/^[\x21-\x7e]+$/.test(token)) {
      throw new Misuse('The token is empty, or holds spaces or odd characters. Copy it again.');
    }
    return {
      method,
      headers: {
        Authorization: `Bearer ${token}`,
        'Content-Type': 'application/json',
        ...(ifMatch && { 'If-Match': ifMatch }),
      },
      body: body && JSON.stringify(body),
      // Following would turn a POST into a GET, and send a config wherever the answer says.
      redirect: 'manual',
      signal: this.signal,
    };
  }

  private async reach<Result>(attempt: () => Promise<Result>): Promise<Result> {
    try {
      return await attempt();
    } catch (error) {
      this.signal?.throwIfAborted();
      const message = `Cannot reach Tidegate at ${this.url} (${causeOf(error)}).`;
      const remedy = handshakeRemedy(error, 'in NODE_EXTRA_CA_CERTS');
      if (remedy) throw new Unreachable(`${message} ${remedy}`);
      throw new Unreachable(message, this.advice);
    }
  }

  private failureOf({ status, headers }: Response, answer: object | undefined): Failure {
    if (answer && 'detail' in answer && 'code' in answer) {
      const problem = { ...answer, status } as Refusal['problem'];
      return new Refusal(problem, status === 401 ? this.advice : []);
    }
    const location = headers.get('Location');
    const how = location ? `a redirect to ${location}` : `HTTP status ${status}`;
    const message = `${this.url} answered with ${how}, and not as Tidegate's API does.`;
    // A proxy answers like this while the server behind it restarts.
    if (status >= 500) return new Unreachable(message, this.advice);
    return new Failure(message, ["check that the URL names the API's scheme, host and port"]);
  }

  private get advice(): string[] {
    return this.server.advice ? [this.server.advice] : [];
  }
}

function withQuery(resource: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined) search.set(key, String(value));
  }
  return search.size > 0 ? `${resource}?${search.toString()}` : resource;
}

async function* textOf(body: NonNullable<Response['body']>): AsyncIterable<string> {
  try {
    // The option keeps a byte order mark in the text.
    yield* body.pipeThrough(new TextDecoderStream('utf-8', { ignoreBOM: true }));
  } catch (error) {
    throw new Unreachable(`The download broke off (${causeOf(error)}), and is not whole.`, [
      'discard what arrived, and run the command again',
    ]);
  }
}

function causeOf(error: unknown): string {
  return messageOf((error instanceof Error && error.cause) || error);
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
