import type { Problem } from '#api';

export const API_BASE = '/api/v1';

export type Query = Record<string, string | number | boolean | undefined>;

/** A resource with the ETag that it was read with. */
export type Tagged<Resource> = Resource & { etag: string };

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  body?: object;
  ifMatch?: string;
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export interface Reply<Answer> {
  status: number;
  data: Answer;
}

export class ApiError extends Error {
  constructor(readonly problem: Pick<Problem, 'status' | 'code' | 'detail' | 'errors'>) {
    super(problem.detail);
  }

  /** The same request may succeed later. */
  get isPassing(): boolean {
    return this.problem.status === 0 || this.problem.status >= 500;
  }
}

/** A template for paths, in which a name can never be more than one segment. */
export function path(parts: TemplateStringsArray, ...names: string[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

/** Empty values are left out. */
export function withQuery(base: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined && value !== '') search.set(key, String(value));
  }
  return search.size > 0 ? `${base}?${search.toString()}` : base;
}

export async function send<Answer>(request: Request): Promise<Reply<Answer>> {
  const response = await exchange(request);
  const { status } = response;
  if (status === 204) return { status, data: undefined as Answer };
  const answer = (await response.json().catch(() => undefined)) as object | undefined;
  if (response.ok && answer) {
    const etag = response.headers.get('ETag');
    return { status, data: (etag ? { ...answer, etag } : answer) as Answer };
  }
  if (answer && 'code' in answer) throw new ApiError(answer as Problem);
  throw unreachable(`Something in front of Tidegate answered with status ${status}.`);
}

async function exchange(request: Request): Promise<Response> {
  const { method, body, ifMatch, idempotencyKey, signal } = request;
  try {
    return await fetch(API_BASE + request.path, {
      method,
      headers: {
        ...(body && { 'Content-Type': 'application/json' }),
        ...(ifMatch && { 'If-Match': ifMatch }),
        ...(idempotencyKey && { 'Idempotency-Key': idempotencyKey }),
      },
      body: body && JSON.stringify(body),
      signal,
    });
  } catch {
    signal?.throwIfAborted();
    throw unreachable('Tidegate cannot be reached.');
  }
}

function unreachable(cause: string): ApiError {
  const detail = `${cause} Check your connection, and try again.`;
  return new ApiError({ status: 0, code: 'unreachable', detail });
}
