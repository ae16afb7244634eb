import { promisify } from 'node:util';
import express, { type Request, type RequestHandler, type Response } from 'express';
import { parseInput } from '../domain/validation.js';
import type { Inspector } from '../offload/inspector.js';
import type { RoleContext } from '../server/role.js';
import { authenticate, authenticateCluster, type Identity } from './authentication.js';
import { SignInCookie } from './cookie.js';
import { answerChange, answerRead } from './dispatch.js';
import type { EventHub } from './event-hub.js';
import { assertStorable } from './input.js';
import { notesOn } from './observation.js';
import { ClientHasLeft } from './problems.js';
import type { RawCall, RawRoute } from './raw-route.js';
import type { Route } from './route.js';
import type { SingleSignOn } from './single-sign-on.js';

export type Inspectors = Record<'reads' | 'changes', Inspector>;

type BodyReader = (request: Request, response: Response) => Promise<void>;

/** Strangers may send these, so they stay small. */
const RAW_BODY_BYTES = 16 * 1024;

/** Whatever the content type says: `curl -d` calls JSON a form. */
function bodyReader(limit: number): BodyReader {
  const read = promisify(express.json({ limit, type: () => true }));
  return async (request, response) => {
    // The parser would pass over the body in silence, and the change be made without it.
    if (!request.socket.readable) throw new ClientHasLeft();
    await read(request, response);
  };
}

/** Turns the declarations of routes into Express handlers. */
export class Handlers {
  private readonly cookie: SignInCookie;

  constructor(
    private readonly context: RoleContext,
    private readonly inspectors: Inspectors,
    private readonly events: EventHub,
    private readonly singleSignOn: SingleSignOn | undefined,
  ) {
    this.cookie = new SignInCookie(context);
  }

  of(route: Route): RequestHandler {
    const { settings, database } = this.context;
    const readBody = bodyReader(settings.limits.apiBody);
    const onlyLooks = route.method === 'get' || route.onlyLooks;
    const services = { settings, inspector: this.inspectors[onlyLooks ? 'reads' : 'changes'] };

    return async (request, response) => {
      response.set('Cache-Control', 'no-store');

      // Before the body is read, so that a stranger cannot make us parse one.
      const identity = await this.identify(request, response);
      const exchange = { ...identity, request, database, services };
      if (route.method !== 'get') await readBody(request, response);
      const { status, body, headers } =
        route.method === 'get'
          ? await answerRead(route, exchange)
          : await answerChange(route, exchange);
      response.status(status).set(headers).json(body);
    };
  }

  ofRaw(route: RawRoute): RequestHandler {
    const { apiBody } = this.context.settings.limits;
    const readBody = bodyReader(route.reading === 'large' ? apiBody : RAW_BODY_BYTES);
    return async (request, response) => {
      response.set('Cache-Control', 'no-store');
      const call = this.rawCall(request, response);
      if (route.permission === 'cluster') await authenticateCluster(call.database.manager, request);
      else if (route.permission !== 'anyone') await call.identify();
      if (route.method === 'post' && route.reading !== 'unread') await readBody(request, response);
      const given: unknown = route.method === 'get' ? { ...request.query } : (request.body ?? {});
      assertStorable(given);
      await route.serve({ ...call, input: parseInput(route.input, given, 'The request') });
    };
  }

  rawCall(request: Request, response: Response): RawCall {
    const { cookie, events, singleSignOn } = this;
    const { settings, database } = this.context;
    const identify: RawCall['identify'] = () => this.identify(request, response);
    const inspector = this.inspectors.reads;
    return {
      request,
      response,
      settings,
      inspector,
      database,
      cookie,
      events,
      singleSignOn,
      identify,
    };
  }

  private async identify(request: Request, response: Response): Promise<Identity> {
    const identity = await authenticate(this.context.database.manager, request, this.cookie);
    notesOn(response).actor = identity.actor.name;
    return identity;
  }
}
