import { randomUUID } from 'node:crypto';
import type { Request, RequestHandler, Response } from 'express';
import { Histogram } from 'prom-client';
import type { RoleContext } from '../server/role.js';

const ID_HEADER = 'X-Request-Id';
const ACCEPTED_ID = /^[\w.:-]{8,128}$/;
/** By nginx's custom: the client left before there was an answer. */
const ABANDONED = 499;

/** What the handlers have found out about a request, for its log line. */
interface Notes {
  requestId?: string;
  actor?: string;
  code?: string;
}

export function notesOn(response: Response): Notes {
  return response.locals;
}

/** Gives each request an id, a log line and a timing. Paths, queries and bodies can hold secrets. */
export function observeRequests({ log, probes }: RoleContext): RequestHandler {
  const durations = new Histogram({
    name: 'tidegate_api_request_seconds',
    help: 'How long API requests take.',
    labelNames: ['method', 'route', 'status'],
    registers: [probes.metrics],
  });

  return (request, response, next) => {
    const stopTimer = durations.startTimer();
    const given = request.get(ID_HEADER) ?? '';
    const requestId = ACCEPTED_ID.test(given) ? given : randomUUID();
    const { method, ip: address } = request;
    notesOn(response).requestId = requestId;
    response.set(ID_HEADER, requestId);

    response.on('close', () => {
      const route = templateOf(request);
      const status = response.headersSent ? response.statusCode : ABANDONED;
      const seconds = stopTimer({ method: method.toLowerCase(), route, status });
      const durationMs = Math.round(seconds * 1000);
      const { actor, code } = notesOn(response);
      log.info({ requestId, method, route, status, code, durationMs, actor, address }, 'Request');
    });
    next();
  };
}

function templateOf(request: Request): string {
  const path = (request.route as { path: unknown } | undefined)?.path;
  if (path === undefined) return '(other)';
  return typeof path === 'string' ? path : '(page)';
}
