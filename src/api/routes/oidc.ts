import { z } from 'zod';
import { DomainError } from '../../domain/errors.js';
import { rawRoute, type RawCall, type RawRoute } from '../raw-route.js';
import type { SingleSignOn } from '../single-sign-on.js';
import { singleSignOnSchema } from '../views/access.js';

function singleSignOnOf({ singleSignOn }: RawCall): SingleSignOn {
  if (singleSignOn) return singleSignOn;
  throw new DomainError({
    kind: 'not_found',
    code: 'not_found',
    message: 'Single sign-on is not set up.',
    remedy: 'Sign in with a password or an API token, or set signIn.oidc.',
  });
}

export const oidcRoutes: RawRoute[] = [
  rawRoute({
    method: 'get',
    path: '/sign-in/oidc',
    summary: 'Show whether there is single sign-on, and once, why it last refused this browser',
    permission: 'anyone',
    status: 200,
    response: z.object({ oidc: z.union([singleSignOnSchema, z.null()]) }),
    serve(call) {
      const oidc = call.singleSignOn?.describe(call) ?? null;
      call.response.json({ oidc });
      return Promise.resolve();
    },
  }),

  rawRoute({
    method: 'get',
    path: '/sign-in/oidc/start',
    summary: 'Send a browser to the identity provider',
    permission: 'anyone',
    input: { returnTo: z.string().optional().describe('A path of the web UI, to end up on.') },
    status: 303,
    response: z.void(),
    serve: (call) => singleSignOnOf(call).begin(call, call.input.returnTo),
  }),

  {
    method: 'get',
    path: '/sign-in/oidc/callback',
    summary: 'Take a browser back from the identity provider. Sets a cookie',
    permission: 'anyone',
    // Providers add parameters of their own.
    input: z.looseObject({ code: z.string().optional(), state: z.string().optional() }),
    status: 303,
    response: z.void(),
    serve: (call) => singleSignOnOf(call).finish(call),
  },
];
