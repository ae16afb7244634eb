import * as client from 'openid-client';
import { claimOf, type Claims, type Person } from '../domain/access/claims.js';
import type { OidcSettings } from '../domain/access/oidc-settings.js';
import { DomainError } from '../domain/errors.js';
import { clip } from '../domain/text.js';
import { describeFailure, readBody } from './answers.js';
import type { Outbound } from './outbound.js';
import { readSecretFile } from './secret-file.js';

const TIMEOUT_SECONDS = 10;
const LONGEST_ANSWER = 1024 * 1024;

/** What ties the provider's answer to the request that one browser made. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

/** Anyone can provoke one, so what it found is for the log and not in its message. */
export class ProviderFault extends DomainError {
  readonly finding: string;

  constructor(cause: unknown) {
    super({
      kind: 'unavailable',
      code: 'provider_failed',
      message: 'The identity provider cannot be reached, or its answer cannot be used.',
      remedy: "Try again shortly. An admin finds the cause in the server's log.",
    });
    this.finding = findingOf(cause);
  }
}

/** An OpenID provider, as the client of an authorization code flow sees it. */
export class IdentityProvider {
  private discovery: Promise<client.Configuration> | undefined;

  constructor(
    private readonly settings: OidcSettings,
    private readonly redirectUri: string,
    private readonly outbound: Outbound,
  ) {}

  readSecret(): Promise<string> {
    return readSecretFile(this.settings.clientSecretFile, 'signIn.oidc.clientSecretFile');
  }

  async authorizationUrl({ state, nonce, verifier }: Checks): Promise<string> {
    try {
      return client.buildAuthorizationUrl(await this.discover(), {
        redirect_uri: this.redirectUri,
        scope: [...new Set(['openid', ...this.settings.scopes])].join(' '),
        state,
        nonce,
        code_challenge: await client.calculatePKCECodeChallenge(verifier),
        code_challenge_method: 'S256',
      }).href;
    } catch (error) {
      throw new ProviderFault(error);
    }
  }

  /** `answer` is the query with which the provider sent the browser back. */
  async identify(answer: URLSearchParams, checks: Checks): Promise<Person> {
    try {
      return await this.redeem(answer, checks);
    } catch (error) {
      if (!(error instanceof client.AuthorizationResponseError)) throw new ProviderFault(error);
      throw new DomainError({
        kind: 'forbidden',
        code: 'provider_refused',
        message: `The identity provider did not sign you in: ${oauthErrorOf(error)}.`,
        remedy: 'Try again, or ask its admin for access to Tidegate.',
      });
    }
  }

  private async redeem(answer: URLSearchParams, checks: Checks): Promise<Person> {
    const configuration = await this.discover();
    const callback = new URL(`${this.redirectUri}?${answer.toString()}`);
    const tokens = await client.authorizationCodeGrant(configuration, callback, {
      expectedState: checks.state,
      expectedNonce: checks.nonce,
      pkceCodeVerifier: checks.verifier,
    });
    const idToken = tokens.claims();
    if (!idToken || !/^\P{Cc}{1,255}$/u.test(idToken.sub)) {
      throw new Error('Its ID token has no usable subject.');
    }

    const { nameClaim, groupsClaim } = this.settings;
    const isWhole = [nameClaim, groupsClaim].every((name) => claimOf(idToken, name) !== undefined);
    // If this fails, so does the sign-in: an outage must not pass for a loss of groups.
    const userInfo: Claims =
      isWhole || !configuration.serverMetadata().userinfo_endpoint
        ? {}
        : await client.fetchUserInfo(configuration, tokens.access_token, idToken.sub);
    const stated = Object.entries(idToken).filter(([, value]) => value !== null);
    const claims = { ...userInfo, ...Object.fromEntries(stated) };
    return { issuer: idToken.iss, subject: idToken.sub, claims };
  }

  /** Shared while it runs, and not kept: new keys and secrets apply at once, and outages show. */
  private discover(): Promise<client.Configuration> {
    this.discovery ??= this.configure().finally(() => (this.discovery = undefined));
    return this.discovery;
  }

  private async configure(): Promise<client.Configuration> {
    const { clientId, clientAuth } = this.settings;
    const issuer = new URL(this.settings.issuer);
    const method =
      clientAuth === 'client_secret_post' ? client.ClientSecretPost : client.ClientSecretBasic;
    const execute = [client.enableNonRepudiationChecks];
    if (issuer.protocol === 'http:') execute.push(client.allowInsecureRequests);
    return client.discovery(issuer, clientId, undefined, method(await this.readSecret()), {
      [client.customFetch]: this.fetch,
      timeout: TIMEOUT_SECONDS,
      execute,
    });
  }

  private readonly fetch: client.CustomFetch = async (url, { method, headers, body, signal }) => {
    const answer = await this.outbound.fetch({
      url,
      method: method === 'POST' ? 'POST' : 'GET',
      headers,
      body: body instanceof URLSearchParams ? body.toString() : undefined,
      signal: signal ?? AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
    });
    const bytes = await readBody(answer, LONGEST_ANSWER);
    const init = { status: answer.status, headers: [...answer.headers] };
    return new Response(bytes.length > 0 ? bytes : null, init);
  };
}

/** Only messages: the library's errors also carry the tokens and claims that they are about. */
function findingOf(error: unknown): string {
  if (error instanceof client.ResponseBodyError) return `It answered ${oauthErrorOf(error)}.`;
  if (error instanceof client.WWWAuthenticateChallengeError) {
    const code = error.cause[0]?.parameters.error ?? 'no reason';
    return `It refused Tidegate's credentials with ${error.status} (${clip(code, 60)}).`;
  }
  const cause = error instanceof client.ClientError ? error.cause : undefined;
  if (cause instanceof Response) return `${describeFailure(error)} Its status was ${cause.status}.`;
  return describeFailure(cause instanceof Error ? cause : error);
}

function oauthErrorOf(answer: { error: string; error_description?: string }): string {
  const { error, error_description: description } = answer;
  return clip(description ? `${error} (${description})` : error, 200);
}
