import { z } from 'zod';
import type { Tx } from '../commands/transaction.js';
import type { Actor, Authority } from '../domain/access/authority.js';
import { reasonSchema } from '../domain/names.js';
import type { Inspector } from '../offload/inspector.js';
import type { Settings } from '../server/settings.js';
import type { Db } from '../store/database.js';

export interface Services {
  settings: Settings;
  inspector: Inspector;
}

/** `:name` segments of a path, as the keys of an object. */
type ParamsOf<Path extends string> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Record<Name, string> & ParamsOf<Rest>
  : Path extends `${string}:${infer Name}`
    ? Record<Name, string>
    : unknown;

export interface Call<Params> extends Services {
  actor: Actor;
  params: Params;
  /** The host name by which the caller reached us. */
  hostName: string;
  /** Sets the answer's ETag. */
  tag: (entityTag: string) => void;
}

interface Declaration<Path extends string, Response extends z.ZodType> {
  path: Path;
  summary: string;
  response: Response;
}

export interface ReadRoute<
  Path extends string = string,
  Query = unknown,
  Response extends z.ZodType = z.ZodType,
> extends Declaration<Path, Response> {
  method: 'get';
  /** Every user may `read`. The audit log is narrowed to what the caller may see. */
  permission: 'read' | 'audit';
  query: z.ZodType<Query>;
  /** For a route that waits for the inspector, and must not keep a connection meanwhile. */
  withoutSnapshot?: boolean;
  /** Runs inside one snapshot, by default. */
  handle(call: Call<ParamsOf<Path>> & { db: Db; query: Query }): Promise<z.output<Response>>;
}

interface Change<Body> {
  tx: Tx;
  body: Body;
  ifMatch: string | undefined;
  /** Makes the answer a 201. */
  created: () => void;
}

export interface ChangeRoute<
  Path extends string = string,
  Body = unknown,
  Response extends z.ZodType = z.ZodType,
> extends Declaration<Path, Response> {
  method: 'post' | 'put' | 'patch' | 'delete';
  /** The least that it takes. The command checks it against the fleet that it finds. */
  permission: Authority;
  /** The audit action under which a refusal is filed. */
  action: string;
  /** On success. A dry run answers 200. */
  status: 200 | 201 | 202 | 204;
  /** For a PUT whose handler may call `created`. */
  mayCreate?: boolean;
  /** A fleet's approvals can make it answer 202, with the proposal that waits. */
  mayWait?: boolean;
  /** A user of single sign-on needs no authority for it if `:name` is their own. */
  mayBeOwn?: boolean;
  /** It stores nothing, and so its checks queue with those of reads. */
  onlyLooks?: boolean;
  body: z.ZodType<Body>;
  /** Runs inside one transaction. */
  handle(call: Call<ParamsOf<Path>> & Change<Body>): Promise<z.output<Response>>;
  /** Runs after the commit, to wait for a worker and answer with what it found. */
  settle?(answer: z.output<Response>, call: Services & { db: Db }): Promise<z.output<Response>>;
}

export type Route = ReadRoute | ChangeRoute;

type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** One declaration yields validation, handler types, the permission check and OpenAPI. */
export function readRoute<
  Path extends string,
  Response extends z.ZodType,
  Shape extends z.ZodRawShape = Record<never, never>,
>(
  route: Omit<ReadRoute<Path, Fields<Shape>, Response>, 'method' | 'query'> & { query?: Shape },
): Route {
  return { ...route, method: 'get', query: z.strictObject(route.query ?? {}) };
}

export function changeRoute<
  Path extends string,
  Response extends z.ZodType,
  Shape extends z.ZodRawShape = Record<never, never>,
>(route: Omit<ChangeRoute<Path, Fields<Shape>, Response>, 'body'> & { body?: Shape }): Route {
  return { ...route, body: z.strictObject({ ...route.body, reason: reasonSchema }) };
}
