import { expect } from 'vitest';

/** Checks that this address serves the web UI's page. `assets` are the files that it loads. */
export async function fetchUiPage(url) {
  const response = await fetch(url);
  const html = await response.text();
  expect(response.status, html).toBe(200);
  expect(response.headers.get('Content-Type')).toContain('text/html');
  const paths = [...html.matchAll(/"(\/assets\/[^"]+)"/g)].map(([, path]) => path);
  expect(paths).not.toEqual([]);
  const assets = paths.map((path) => new URL(path, url).href);
  return { headers: response.headers, html, assets };
}
