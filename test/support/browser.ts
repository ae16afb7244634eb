import { apiClient } from './api.js';
import { uniqueName } from './stack.js';

export const PASSWORD = 'not-a-real-password';

/** Returns the name of a new user, whose password is `PASSWORD`. */
export async function aPasswordUser(stack, role = 'operator') {
  const user = { name: uniqueName(role), role, password: PASSWORD };
  return (await stack.api.post('/users', user)).name;
}

/** Calls the API as the UI's page does, and keeps its cookie. An undefined header is left out. */
export function aBrowser(origin, ownHeaders = {}) {
  function keepCookie({ headers }) {
    const [cookie] = headers.getSetCookie();
    if (cookie) browser.cookie = cookie.split(';')[0];
  }

  const browser = {
    origin,
    cookie: undefined,
    async call(method, path, body, headers = {}) {
      const usual = { Origin: origin, 'Sec-Fetch-Site': 'same-origin', Cookie: browser.cookie };
      const all = Object.entries({ ...usual, ...ownHeaders, ...headers });
      const sent = Object.fromEntries(all.filter(([, value]) => value !== undefined));
      const answer = await apiClient(origin).call(method, path, body, sent);
      keepCookie(answer);
      return answer;
    },
    signIn: (proof, headers) => browser.call('POST', '/sign-in', proof, headers),
    /** Who is signed in, or null. */
    user: async () => (await browser.call('GET', '/sign-in')).body.user,
    /** Returns where the link redirects to. */
    async follow(url) {
      const response = await fetch(url, { redirect: 'manual' });
      await response.body.cancel();
      keepCookie(response);
      return response.headers.get('Location');
    },
  };
  return browser;
}

export async function aSignedInBrowser(stack, proof) {
  const browser = aBrowser(stack.api.origin);
  const { status, body } = await browser.signIn(proof);
  if (status !== 200) throw new Error(`Signing in gave ${status}: ${JSON.stringify(body)}`);
  return browser;
}
