import { expect, test } from 'vitest';
import { useStack } from '../support/stack.js';
import { fetchUiPage } from '../support/ui-page.js';

const stack = useStack({ processes: ['api'] });

const policyOf = (headers) => headers.get('Content-Security-Policy');
const nonceOf = (headers) => /'nonce-([^']+)'/.exec(policyOf(headers))[1];

test.each(['/', '/agents/1', '/fleets/edge', '/rollouts/1', '/proposals/1', '/releases'])(
  '%s serves the page without a sign-in, and is never cached',
  async (path) => {
    const { headers } = await fetchUiPage(stack.api.origin + path);

    expect(headers.get('Cache-Control')).toBe('no-store');
  },
);

test('the page runs only its own scripts, in no frame, with a new nonce each time', async () => {
  const { headers, html } = await fetchUiPage(stack.api.origin);
  const again = await fetchUiPage(stack.api.origin);

  expect(policyOf(headers).split('; ')).toEqual(
    expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
  );
  expect(policyOf(headers)).not.toContain('unsafe');
  expect(html).toContain(`nonce="${nonceOf(headers)}"`);
  expect(nonceOf(again.headers)).not.toBe(nonceOf(headers));
});

test('the page repeats nothing of its address', async () => {
  const { html } = await fetchUiPage(`${stack.api.origin}/rollouts/%3Ctelltale%3E?telltale`);

  expect(html).not.toContain('telltale');
});

test('assets are compressed, and may be cached for good', async () => {
  const { assets } = await fetchUiPage(stack.api.origin);

  const { headers } = await fetch(assets.find((url) => url.endsWith('.css')));

  expect(headers.get('Content-Type')).toContain('text/css');
  expect(headers.get('Cache-Control')).toContain('immutable');
  expect(headers.get('Content-Encoding')).toMatch(/gzip|br/);
});

test.each([
  ['/api/v1/nothing', 404],
  ['/assets/gone.js', 404],
  ['/assets/..%2Findex.html', 404],
  ['/rollouts/%E0', 400],
])('%s is a problem that may load nothing, and not the page', async (path, status) => {
  const response = await fetch(stack.api.origin + path);

  expect(await response.json()).toMatchObject({ status });
  expect(policyOf(response.headers)).toContain("default-src 'none'");
  expect(response.headers.get('X-Content-Type-Options')).toBe('nosniff');
});
