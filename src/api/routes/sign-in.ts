import { z } from 'zod';
import { signIn, signOut, type Proof, type Terms } from '../../commands/sign-ins.js';
import { runCommand } from '../../commands/transaction.js';
import { toMillis } from '../../domain/duration.js';
import { DomainError } from '../../domain/errors.js';
import { rawRoute, type RawCall } from '../raw-route.js';
import { callerOf, callerSchema } from '../views/access.js';

const field = z.string().max(1024).optional();

export function termsOf({ request, settings }: RawCall): Terms {
  return {
    lifetimeMs: toMillis(settings.signIn.lifetime),
    maxFailures: settings.limits.failedSignIns,
    address: request.ip ?? '',
  };
}

/** Sets the cookie, and returns the user's name. */
export async function signBrowserIn(call: RawCall, proof: Proof): Promise<string> {
  const { user, secret } = await signIn(call.database, proof, termsOf(call));
  call.cookie.set(call.request, call.response, secret);
  return user;
}

function proofOf({ name, password, token }: Record<string, string | undefined>): Proof {
  if (token && !name && !password) return { token };
  if (name && password && !token) return { name, password };
  throw new DomainError({
    kind: 'malformed',
    code: 'invalid_request',
    message: 'This is not enough to sign in with, or too much.',
    remedy: 'Give a name and a password, or only a token.',
  });
}

export const signInRoutes = [
  rawRoute({
    method: 'get',
    path: '/sign-in',
    summary: 'Show who is signed in, if anyone',
    permission: 'anyone',
    status: 200,
    response: z.object({ user: z.union([callerSchema, z.null()]) }),
    async serve({ response, database, identify }) {
      const identity = await identify().catch((error) => {
        if (!(error instanceof DomainError)) throw error;
      });
      const user = identity ? await callerOf(database.manager, identity.actor.name) : null;
      response.json({ user });
    },
  }),

  rawRoute({
    method: 'post',
    path: '/sign-in',
    summary: 'Sign a browser in, with a password or an API token. Sets a cookie',
    permission: 'anyone',
    input: { name: field, password: field, token: field },
    status: 200,
    response: callerSchema,
    async serve(call) {
      // Or another site could sign its visitor in as a user of its choice.
      if (call.request.get('Origin')) call.cookie.assertFromOwnPage(call.request);
      const user = await signBrowserIn(call, proofOf(call.input));
      call.response.json(await callerOf(call.database.manager, user));
    },
  }),

  rawRoute({
    method: 'post',
    path: '/sign-out',
    summary: "End the browser's sign-in",
    permission: 'read',
    status: 204,
    response: z.void(),
    async serve({ request, response, database, cookie, identify }) {
      const { actor, credential } = await identify();
      await runCommand(database, { actor }, (tx) => signOut(tx, credential));
      cookie.clear(request, response);
      response.status(204).end();
    },
  }),
];
