import type { Request, Response } from 'express';
import { z } from 'zod';
import type { Settings } from '../server/settings.js';
import type { Database } from '../store/database.js';
import type { Identity } from './authentication.js';
import type { SignInCookie } from './cookie.js';
import type { EventHub } from './event-hub.js';

export interface RawCall {
  request: Request;
  response: Response;
  settings: Settings;
  database: Database;
  cookie: SignInCookie;
  events: EventHub;
  /** Throws unless the caller has a token or a sign-in that is valid at this moment. */
  identify: () => Promise<Identity>;
}

/** A route that writes its own answer: a cookie, a stream or a file. */
export interface RawRoute<Input = unknown> {
  method: 'get' | 'post';
  path: string;
  summary: string;
  /** Unless it is `anyone`, the caller is authenticated before `serve`. */
  permission: 'anyone' | 'read' | 'audit';
  /** The query of a GET, or the body of a POST. */
  input: z.ZodType<Input>;
  status: 200 | 204;
  contentType?: string;
  response: z.ZodType;
  serve(call: RawCall & { input: Input }): Promise<void>;
}

export function rawRoute<Shape extends z.ZodRawShape = Record<never, never>>(
  route: Omit<RawRoute<z.output<z.ZodObject<Shape>>>, 'input'> & { input?: Shape },
): RawRoute {
  return { ...route, input: z.strictObject(route.input ?? {}) };
}
