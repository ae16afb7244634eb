import type { Request, Response } from 'express';
import { z } from 'zod';
import type { Database } from '../store/database.js';
import type { Identity } from './authentication.js';
import type { SignInCookie } from './cookie.js';
import type { EventHub } from './event-hub.js';
import type { Services } from './route.js';
import type { SingleSignOn } from './single-sign-on.js';

export interface RawCall extends Services {
  request: Request;
  response: Response;
  database: Database;
  cookie: SignInCookie;
  events: EventHub;
  singleSignOn: SingleSignOn | undefined;
  /** Throws unless the caller has a token or a sign-in that is valid at this moment. */
  identify: () => Promise<Identity>;
}

/** A route that writes its own answer: a cookie, a stream, a file, or that to no user's change. */
export interface RawRoute<Input = unknown> {
  method: 'get' | 'post';
  path: string;
  summary: string;
  /** Unless it is `anyone`, the caller is authenticated before `serve`. `cluster` is that of `:name`. */
  permission: 'anyone' | 'read' | 'audit' | 'cluster';
  /** The query of a GET, or the body of a POST. */
  input: z.ZodType<Input>;
  /** A POST's body is small JSON, unless it is `large`, or left `unread` for `serve`. */
  reading?: 'large' | 'unread';
  status: 200 | 204 | 303;
  contentType?: string;
  response: z.ZodType;
  serve(call: RawCall & { input: Input }): Promise<void>;
}

export function rawRoute<Shape extends z.ZodRawShape = Record<never, never>>(
  route: Omit<RawRoute<z.output<z.ZodObject<Shape>>>, 'input'> & { input?: Shape },
): RawRoute {
  return { ...route, input: z.strictObject(route.input ?? {}) };
}
