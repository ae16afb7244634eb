import { expect, onTestFinished } from 'vitest';
import { eventually } from './until.js';

/** Follows `GET /events` as an API client or a browser, and returns once the stream has begun. */
export async function anEventStream({ origin, token, cookie }) {
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  const response = await fetch(`${origin}/api/v1/events`, {
    headers: token ? { Authorization: `Bearer ${token}` } : { Cookie: cookie },
    signal: leave.signal,
  });
  expect(response.headers.get('Content-Type')).toBe('text/event-stream');

  let text = '';
  async function read() {
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) text += chunk;
  }

  const stream = {
    /** Whether the server `ended` it, or it `broke`. */
    outcome: read().then(
      () => 'ended',
      () => 'broke',
    ),
    text: () => text,
    events: () => [...text.matchAll(/^data: (.*)\n\n/gm)].map(([, data]) => JSON.parse(data)),
    hears: (kind, id = null) =>
      eventually(() => expect(stream.events()).toContainEqual({ kind, id })),
    forget() {
      text = '';
    },
  };
  await stream.hears('all');
  return stream;
}
