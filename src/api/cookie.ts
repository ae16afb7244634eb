import { parse } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import { toMillis } from '../domain/duration.js';
import { DomainError } from '../domain/errors.js';
import type { RoleContext } from '../server/role.js';

export function cookieOf(request: Request, name: string): string | undefined {
  return parse(request.get('Cookie') ?? '')[name];
}

/** The cookie that holds a browser's sign-in. */
export class SignInCookie {
  constructor(private readonly context: Pick<RoleContext, 'settings' | 'publicUrl' | 'isDev'>) {}

  read(request: Request): string | undefined {
    return cookieOf(request, this.name);
  }

  set(request: Request, response: Response, secret: string): void {
    const maxAge = toMillis(this.context.settings.signIn.lifetime);
    response.cookie(this.name, secret, { ...this.options(request), maxAge });
  }

  clear(request: Request, response: Response): void {
    response.clearCookie(this.name, this.options(request));
  }

  /**
   * SameSite still lets in other ports and sibling hosts, so a change must also come from one of
   * our own pages. Browsers set both headers, and a page can forge neither.
   */
  assertFromOwnPage(request: Request): void {
    const site = request.get('Sec-Fetch-Site');
    if (site === undefined ? this.isOwnOrigin(request) : site === 'same-origin') return;
    throw new DomainError({
      kind: 'forbidden',
      code: 'cross_site_request',
      message: "This request did not come from Tidegate's own pages.",
      remedy: 'Programs send "Authorization: Bearer". Behind a proxy, set publicUrl.',
    });
  }

  private isOwnOrigin(request: Request): boolean {
    const origin = URL.parse(request.get('Origin') ?? '');
    if (!origin) return false;
    const isPublic = origin.origin === new URL(this.context.publicUrl).origin;
    return isPublic || origin.host === request.get('Host');
  }

  /** Cookies ignore ports, and several `dev`s can run on one host. */
  get name(): string {
    const { isDev, settings } = this.context;
    return isDev ? `tidegate_${settings.port}` : 'tidegate';
  }

  private options(request: Request): CookieOptions {
    // Behind an unlisted proxy only the browser knows the scheme, unless it sends "null" or nothing.
    const { protocol } = URL.parse(request.get('Origin') ?? '') ?? new URL(this.context.publicUrl);
    const secure = request.secure || protocol === 'https:';
    return { httpOnly: true, sameSite: 'strict', path: '/', secure };
  }
}
