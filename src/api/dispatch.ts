import type { Request } from 'express';
import { z } from 'zod';
import { AwaitsReview } from '../commands/proposals/gate.js';
import { runCommand, type Scope, type Tx } from '../commands/transaction.js';
import { managesOwnTokens } from '../commands/users.js';
import { assertMay } from '../domain/access/authority.js';
import { nameSchema, reasonSchema } from '../domain/names.js';
import { clip } from '../domain/text.js';
import { parseInput } from '../domain/validation.js';
import { inSnapshot, type Database, type Db } from '../store/database.js';
import { fleetsOwnedBy } from '../store/fleets.js';
import type { Identity } from './authentication.js';
import { once } from './idempotency.js';
import { assertStorable } from './input.js';
import type { Call, ChangeRoute, ReadRoute, Services } from './route.js';
import { proposalOf } from './views/proposal.js';

/** A change takes all in its body: `?dryRun=true` must not be ignored, and the change made. */
const NO_QUERY = z.strictObject({});

export interface Answer {
  status: number;
  body: unknown;
  headers: Record<string, string>;
}

export interface Exchange extends Identity {
  request: Request;
  database: Database;
  services: Services;
}

export async function answerRead(route: ReadRoute, exchange: Exchange): Promise<Answer> {
  const { request, database } = exchange;
  assertStorable({ path: request.params, query: request.query });
  const query = parseInput(route.query, { ...request.query }, 'The query');
  const headers = {};
  const call = { ...callOf(exchange, headers), query };
  const read = (db: Db): Promise<unknown> => route.handle({ ...call, db });
  const body = await (route.withoutSnapshot ? read(database.manager) : inSnapshot(database, read));
  return { status: 200, body, headers };
}

export async function answerChange(route: ChangeRoute, exchange: Exchange): Promise<Answer> {
  const answer = await commitChange(route, exchange);
  if (!route.settle) return answer;
  const call = { ...exchange.services, db: exchange.database.manager };
  // The change is made, and an error now would say otherwise.
  return { ...answer, body: await route.settle(answer.body, call).catch(() => answer.body) };
}

function commitChange(route: ChangeRoute, exchange: Exchange): Promise<Answer> {
  const { request, database, actor, credential } = exchange;
  const input: unknown = request.body ?? {};
  const reason = reasonSchema.safeParse(fieldOf(input, 'reason')).data;
  const attempted = { action: route.action, scope: scopeOf(request, input) };
  const key = route.method === 'post' ? request.get('Idempotency-Key') : undefined;

  const proposalExpiry = exchange.services.settings.proposals.expiry;
  const run = { actor, reason, attempted, isDryRun: isDryRun(input), proposalExpiry };
  return runCommand(database, run, async (tx) => {
    const body = await acceptedBody(tx, route, request, input);
    const work = (): Promise<Answer> => changeOrHold(tx, route, exchange, body);
    if (!key || isDryRun(body)) return work();
    const repeatable = { credential, key, request: [request.path, input] };
    const { answer, isReplay } = await once(tx, repeatable, work);
    if (isReplay) answer.headers['Idempotent-Replayed'] = 'true';
    return answer;
  });
}

/** Someone who could not make this change anywhere hears that, not what is wrong with the body. */
async function acceptedBody(
  tx: Tx,
  route: ChangeRoute,
  { params, query }: Request,
  input: unknown,
): Promise<unknown> {
  try {
    assertStorable({ path: params });
    assertStorable(input);
    parseInput(NO_QUERY, { ...query }, 'The query');
    return parseInput(route.body, input, 'The request');
  } catch (error) {
    const ownsAFleet = (await fleetsOwnedBy(tx.db, tx.actor)).length > 0;
    const isOwn = route.mayBeOwn && (await managesOwnTokens(tx, String(params.name)));
    if (!isOwn && (!ownsAFleet || route.permission === 'administer')) {
      assertMay(tx.actor, route.permission, null);
    }
    throw error;
  }
}

async function changeOrHold(
  tx: Tx,
  route: ChangeRoute,
  exchange: Exchange,
  body: unknown,
): Promise<Answer> {
  try {
    return await change(tx, route, exchange, body);
  } catch (error) {
    if (!(error instanceof AwaitsReview)) throw error;
    const proposal = await proposalOf(tx.db, error.proposal, exchange.services.settings);
    return { status: 202, body: { proposal }, headers: {} };
  }
}

async function change(
  tx: Tx,
  route: ChangeRoute,
  exchange: Exchange,
  body: unknown,
): Promise<Answer> {
  const headers = {};
  const ifMatch = exchange.request.get('If-Match');
  let { status } = route;
  const created = (): void => {
    status = 201;
  };
  const result = await route.handle({ ...callOf(exchange, headers), tx, body, ifMatch, created });
  // Throwing here rolls the change back, so a command that forgets its check cannot do harm.
  if (!tx.scope) throw new Error(`${route.action} did not check the caller's authority.`);
  return { status: isDryRun(body) ? 200 : status, body: result, headers };
}

function callOf({ request, actor, services }: Exchange, headers: Answer['headers']): Call<unknown> {
  return {
    ...services,
    actor,
    params: request.params,
    hostName: request.hostname,
    tag: (entityTag) => (headers.ETag = entityTag),
  };
}

/** For a refusal that comes before the command has found what it is about. */
function scopeOf({ path, params }: Request, input: unknown): Scope {
  const fleet = nameSchema.safeParse(params.fleet ?? fieldOf(input, 'fleet')).data;
  return { subject: clip(path.replace(/^\//, ''), 200), fleets: fleet ? [fleet] : [] };
}

function isDryRun(body: unknown): boolean {
  return fieldOf(body, 'dryRun') === true;
}

function fieldOf(input: unknown, name: string): unknown {
  return (input as Record<string, unknown>)[name];
}
