import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import express, { Router, type Request, type Response } from 'express';
import { DomainError } from '../domain/errors.js';

const FOLDER = new URL('../ui/', import.meta.url);

/** The first segments of the UI's paths. All others stay free for the API's 404. */
const SECTIONS =
  'agents|fleets|rollouts|proposals|releases|clusters|versions|audit|settings|sign-in';
const PAGE = new RegExp(`^/((${SECTIONS})(/.*)?)?$`);

/** What `vite.config.ts` leaves in the page. */
const NONCE_PLACE = 'TIDEGATE_NONCE';

type LinkSignIn = (request: Request, response: Response, link: string) => Promise<unknown>;

/** The web UI. Its files hold no data, and so need no sign-in. */
export function uiPages(signInByLink: LinkSignIn): Router {
  // Their names change with their contents.
  const assets = express.static(fileURLToPath(new URL('assets', FOLDER)), {
    immutable: true,
    maxAge: '1y',
    index: false,
    redirect: false,
  });

  return Router()
    .use('/assets', assets)
    .get('/sign-in/link', async (request, response) => {
      const { code } = request.query;
      try {
        await signInByLink(request, response, typeof code === 'string' ? code : '');
        response.set('Cache-Control', 'no-store').redirect(303, '/');
      } catch (error) {
        if (!(error instanceof DomainError)) throw error;
        response.redirect(303, '/sign-in?link=invalid');
      }
    })
    .get(PAGE, async (_request, response) => {
      const nonce = randomBytes(16).toString('base64');
      const page = await readFile(new URL('index.html', FOLDER), 'utf8');
      response.set({ 'Content-Security-Policy': policyWith(nonce), 'Cache-Control': 'no-store' });
      response.type('html').send(page.replaceAll(NONCE_PLACE, nonce));
    });
}

const LONGEST_ADDRESS = 4096;

/** A stranger's link can name it, so all but a page of the UI gives the overview. */
export function pageToReturnTo(wanted = '/'): string {
  const base = 'http://tidegate.invalid';
  const url = URL.parse(wanted, base);
  if (url?.origin !== base || url.href.length > LONGEST_ADDRESS) return '/';
  const isPage = PAGE.test(url.pathname) && !url.pathname.startsWith('/sign-in');
  return isPage ? url.pathname + url.search + url.hash : '/';
}

/** The editor and the dialogs write style sheets, which carry the nonce. Scripts get none. */
function policyWith(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}
