import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import { z } from 'zod';
import { confirmationSchema } from '../domain/confirmation.js';
import { formatBytes } from '../domain/config/limits.js';
import { DomainError, type ErrorKind } from '../domain/errors.js';
import { blockerSchema } from '../domain/operator/plan/model.js';
import type { Logger } from '../server/logger.js';
import { isOutage } from '../store/sql.js';
import { notesOn } from './observation.js';

const detailSchema = z.object({
  message: z.string(),
  path: z.string().optional(),
  file: z.string().optional(),
  line: z.number().optional(),
  column: z.number().optional(),
});

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.number(),
    code: z.string().describe('Stable: programs match on it.'),
    detail: z.string().describe('The cause and the remedy.'),
    errors: z.array(detailSchema).optional(),
    ...confirmationSchema.partial().shape,
    blockers: z.array(blockerSchema).optional().describe("What stands in an operator plan's way."),
    identical: z.string().optional().describe('The id of a bundle with the same files.'),
  })
  .meta({ id: 'Problem' });

export type Problem = z.infer<typeof problemSchema>;

const STATUSES: Record<ErrorKind, number> = {
  malformed: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  precondition: 412,
  too_large: 413,
  invalid: 422,
  throttled: 429,
  unavailable: 503,
};

export class ClientHasLeft extends Error {}

/** The one place where an error becomes an RFC 9457 problem. */
export function answerProblems(log: Logger): ErrorRequestHandler {
  return (error: unknown, request, response, _next) => {
    if (error instanceof ClientHasLeft) {
      log.info({ method: request.method }, 'Dropped a request whose client had hung up.');
      return void response.destroy();
    }
    const known = asDomainError(error);
    const hasLeft = (error as NodeJS.ErrnoException).code === 'ERR_STREAM_PREMATURE_CLOSE';
    const notes = notesOn(response);
    notes.code = known?.code;
    if (!known && !hasLeft) {
      const { requestId } = notes;
      log.error({ err: error, method: request.method, requestId }, 'A request failed.');
    }
    // Only a broken connection tells the client that a file which has begun is not whole.
    if (response.headersSent) return void response.destroy();
    const status = known ? STATUSES[known.kind] : 500;
    const problem: Problem = {
      ...known?.members,
      type: 'about:blank',
      title: STATUS_CODES[status] ?? 'Error',
      status,
      code: known?.code ?? 'internal',
      detail: known?.message ?? "Tidegate failed on this request. The server's log has the cause.",
      errors: known?.errors.length ? known.errors : undefined,
    };
    if (status === 401) response.set('WWW-Authenticate', 'Bearer');
    const retryAfter = known?.retryAfterSeconds ?? (status === 503 ? 5 : undefined);
    if (retryAfter !== undefined) response.set('Retry-After', String(retryAfter));
    response.status(status).type('application/problem+json').json(problem);
  };
}

function asDomainError(error: unknown): DomainError | undefined {
  if (error instanceof DomainError) return error;
  // Express and its body parser mark the faults of a request with a status.
  const status = error instanceof Error && 'status' in error ? Number(error.status) : undefined;
  if (status === 413) {
    const { limit } = error as { limit: number };
    return new DomainError({
      kind: 'too_large',
      code: 'body_too_large',
      message: `The request is over the limit of ${formatBytes(limit)}.`,
      remedy: 'Send less, or raise limits.apiBody. The limit of a sign-in is fixed.',
    });
  }
  if (status !== undefined && status < 500) {
    const isPath = error instanceof URIError;
    return new DomainError({
      kind: 'malformed',
      code: 'invalid_request',
      message: isPath ? 'The path is not validly percent-encoded.' : 'The body is not valid JSON.',
      remedy: isPath ? 'Encode each segment as UTF-8.' : 'Send one JSON object, as UTF-8.',
    });
  }
  if (!isOutage(error)) return undefined;
  return new DomainError({
    kind: 'unavailable',
    code: 'database_unavailable',
    message: 'Tidegate cannot reach its database. Agents keep their configs meanwhile.',
    remedy: 'Try again shortly; an Idempotency-Key makes it safe to repeat a POST.',
  });
}
