import { randomBytes } from 'node:crypto';
import type { CookieOptions } from 'express';
import { beginFlow, endFlow, FLOW_LIFETIME_MS, flowOf } from '../commands/oidc-flows.js';
import { signInPerson } from '../commands/oidc-sign-ins.js';
import type { OidcSettings } from '../domain/access/oidc-settings.js';
import { DomainError } from '../domain/errors.js';
import { IdentityProvider, ProviderFault } from '../integrations/identity-provider.js';
import { Outbound } from '../integrations/outbound.js';
import { badSetting } from '../integrations/secret-file.js';
import { isEveryAddress } from '../server/listen.js';
import type { RoleContext } from '../server/role.js';
import { cookieOf } from './cookie.js';
import { API_BASE } from './openapi.js';
import type { RawCall } from './raw-route.js';
import { termsOf } from './routes/sign-in.js';
import { pageToReturnTo } from './ui.js';
import type { SingleSignOnView } from './views/access.js';

const REFUSAL_LIFETIME_MS = 60_000;
const RANDOM_TEXT = /^[\w-]{43}$/;

const randomText = (): string => randomBytes(32).toString('base64url');

/** Takes a browser to the identity provider and back. Either leg may run on any replica. */
export class SingleSignOn {
  private readonly url: string;
  private readonly outbound: Outbound;
  private readonly provider: IdentityProvider;

  /** Asks the provider nothing, so that the server starts while it is down. */
  static async start(context: RoleContext): Promise<SingleSignOn | undefined> {
    const { signIn, publicUrl, host } = context.settings;
    if (!signIn.oidc) return undefined;
    if (publicUrl === undefined && isEveryAddress(host)) {
      throw badSetting(
        'signIn.oidc needs the address to which the provider sends people back.',
        'Set publicUrl.',
      );
    }
    const singleSignOn = new SingleSignOn(context, signIn.oidc);
    await singleSignOn.provider.readSecret();
    return singleSignOn;
  }

  private constructor(
    private readonly context: RoleContext,
    private readonly oidc: OidcSettings,
  ) {
    const { settings, publicUrl, isDev } = context;
    this.url = `${publicUrl}${API_BASE}/sign-in/oidc`;
    this.outbound = new Outbound({ ...settings.outbound, allowsLoopback: isDev, env: process.env });
    this.provider = new IdentityProvider(oidc, `${this.url}/callback`, this.outbound);
  }

  describe(call: RawCall): SingleSignOnView {
    const name = this.cookieName(call, 'refusal');
    const refusal = cookieOf(call.request, name) ?? null;
    if (refusal !== null) call.response.clearCookie(name, this.cookieOptions());
    // Under publicUrl, since the cookie must be set on the host that the provider returns to.
    return { label: this.oidc.label, startUrl: `${this.url}/start`, refusal };
  }

  async begin(call: RawCall, wanted: string | undefined): Promise<void> {
    const returnTo = pageToReturnTo(wanted);
    const name = this.cookieName(call, 'flow');
    // Kept, so that a sign-in in one tab does not spoil that in another.
    const kept = cookieOf(call.request, name) ?? '';
    const secret = RANDOM_TEXT.test(kept) ? kept : randomText();
    const flow = flowOf(secret, randomText());
    try {
      await beginFlow(call.database, flow, returnTo, termsOf(call));
      const url = await this.provider.authorizationUrl(flow);
      call.response.cookie(name, secret, this.cookieOptions(FLOW_LIFETIME_MS)).redirect(303, url);
    } catch (error) {
      this.turnBack(call, returnTo, error);
    }
  }

  async finish(call: RawCall): Promise<void> {
    const { request, response, database } = call;
    const answer = new URL(request.originalUrl, this.url).searchParams;
    const secret = cookieOf(request, this.cookieName(call, 'flow')) ?? '';
    const flow = flowOf(secret, answer.get('state') ?? '');
    let returnTo = '/';
    try {
      returnTo = await endFlow(database, flow);
      const person = await this.provider.identify(answer, flow);
      const signIn = await signInPerson(database, person, this.oidc, termsOf(call));
      call.cookie.set(request, response, signIn.secret);
      response.redirect(303, returnTo);
    } catch (error) {
      this.turnBack(call, returnTo, error);
    }
  }

  close(): Promise<void> {
    return this.outbound.close();
  }

  /** The reason goes in a cookie. In the address, any link could put words on the sign-in page. */
  private turnBack(call: RawCall, page: string, error: unknown): void {
    if (!(error instanceof DomainError)) throw error;
    const { log } = this.context;
    if (error instanceof ProviderFault) {
      log.warn(
        { code: error.code, cause: error.finding },
        'The identity provider failed a sign-in.',
      );
    } else {
      log.info({ code: error.code }, 'A single sign-on was refused.');
    }
    const name = this.cookieName(call, 'refusal');
    call.response.cookie(name, error.message, this.cookieOptions(REFUSAL_LIFETIME_MS));
    call.response.redirect(303, page);
  }

  /** Browsers let no sibling host set a cookie with this prefix. */
  private cookieName({ cookie }: RawCall, purpose: 'flow' | 'refusal'): string {
    return `${this.isSecure ? '__Host-' : ''}${cookie.name}_oidc_${purpose}`;
  }

  /** Lax, since the way back from the provider starts on another site. */
  private cookieOptions(maxAge?: number): CookieOptions {
    return { httpOnly: true, sameSite: 'lax', path: '/', secure: this.isSecure, maxAge };
  }

  private get isSecure(): boolean {
    return new URL(this.url).protocol === 'https:';
  }
}
