// A client that does what a careful one would: it repeats a request, under one Idempotency-Key and
// on either API, until it has an answer.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';

/** It doubles with each try of a request, so that one which is merely slow gets through. */
const TIMEOUT_MS = { first: 4000, longest: 32_000 };
const RETRY_MS = 300;

class Refusal extends Error {
  constructor(request, { status, body }) {
    super(`${request} gave ${status}: ${body.detail}`);
    this.code = body.code;
  }
}

export function newOperator({ origins, token, history, signal }) {
  let turn = 0;

  async function ask(method, path, body, headers) {
    for (let tries = 0; ; tries++) {
      const timeoutMs = Math.min(TIMEOUT_MS.first * 2 ** tries, TIMEOUT_MS.longest);
      const answer = await send(`${origins[turn % origins.length]}/api/v1${path}`, {
        method,
        body: body && JSON.stringify(body),
        headers: { Authorization: `Bearer ${token}`, ...headers },
        signal: AbortSignal.timeout(timeoutMs),
      });
      signal.throwIfAborted();
      if (answer?.status < 500) return answer;
      if (answer?.status === 500) history.internalErrors.push({ method, path, at: Date.now() });
      turn++;
      await delay(RETRY_MS);
    }
  }

  async function get(path) {
    const answer = await ask('GET', path);
    if (answer.status === 404) return undefined;
    if (answer.status >= 300) throw new Refusal(`GET ${path}`, answer);
    return answer.body;
  }

  return {
    /** Undefined if there is no such thing. */
    get,
    async list(path) {
      const items = [];
      for (let cursor = ''; cursor !== null;) {
        const page = await get(`${path}?limit=1000${cursor && `&cursor=${cursor}`}`);
        items.push(...(page?.items ?? []));
        cursor = page?.next ?? null;
      }
      return items;
    },
    /**
     * Makes a change that is audited as `action`, and notes its acknowledgement. The key is also
     * the change's reason, by which the audit log shows how often it was made. It waits out
     * refusals with a code in `passing`.
     */
    async change(action, path, body = {}, passing = []) {
      const key = randomUUID();
      const sentAt = Date.now();
      turn++;
      for (;;) {
        const answer = await ask(
          'POST',
          path,
          { ...body, reason: key },
          { 'Idempotency-Key': key },
        );
        if (answer.status < 300) {
          const write = { action, path, key, sentAt, ackedAt: Date.now() };
          history.writes.push({ ...write, isReplay: answer.isReplay });
          return { ...write, body: answer.body };
        }
        if (!passing.includes(answer.body.code)) throw new Refusal(`POST ${path}`, answer);
        await delay(RETRY_MS);
      }
    },
  };
}

/** Undefined if no whole answer came. */
async function send(url, request) {
  try {
    const response = await fetch(url, request);
    const isReplay = response.headers.has('Idempotent-Replayed');
    return { status: response.status, isReplay, body: await response.json() };
  } catch {
    return undefined;
  }
}
