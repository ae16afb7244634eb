import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { createReceiver } from '../../examples/webhook-receiver.js';
import { mergePatch } from '../../src/domain/patch.js';
import { aCertificate, startServer } from './loopback.js';
import { startStack } from './stack.js';
import { eventually } from './until.js';

/**
 * Like `useStack`, with an https receiver for each of `specs`, as `stack.channels[name]`. A spec
 * is a channel's settings, plus the `host` that it listens on and the `hostname` in its URL.
 * `optionsOf(channels)` gives further options for the stack.
 */
export function useStackWithChannels(specs, optionsOf = () => ({})) {
  const stack = { channels: {} };
  let folder;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'tidegate-channels-'));
    const tls = aCertificate(folder);
    for (const [name, spec] of Object.entries(specs)) {
      stack.channels[name] = await startChannel({ name, ...spec }, folder, tls);
    }
    const channels = Object.values(stack.channels).map(({ settings }) => settings);
    const options = {
      settings: { notifications: { channels }, outbound: { allowedCidrs: ['127.0.0.1/32'] } },
      env: { NODE_EXTRA_CA_CERTS: tls.file },
    };
    await startStack(mergePatch(options, await optionsOf(stack.channels)), stack);
  });
  afterAll(async () => {
    await stack.stop?.();
    await Promise.all(Object.values(stack.channels).map((channel) => channel.stop()));
    rmSync(folder, { recursive: true, force: true });
  });
  return stack;
}

/** Its `requests` are all attempts. Its `messages` are those that it accepted. */
async function startChannel({ host, hostname, type = 'webhook', ...spec }, folder, tls) {
  const [token, secret] = [randomBytes(16).toString('hex'), randomBytes(32).toString('hex')];
  const messages = [];
  const handle = (message, id) => messages.push({ id, ...message });
  const receive = createReceiver({ secret, handle, headerPrefix: spec.headerPrefix });

  function accept({ headers, body }) {
    if (type === 'webhook') return receive(headers, body);
    // A chat shows all that it is sent, repeats too.
    messages.push(JSON.parse(body));
    return 200;
  }
  function aFile(kind, content) {
    const path = join(folder, `${spec.name}-${kind}`);
    writeFileSync(path, `${content}\n`);
    return path;
  }

  const server = await startServer({ host, tls, answer: accept });
  const url = `https://${hostname ?? host ?? '127.0.0.1'}:${server.port}/hook/${token}`;
  const target =
    type === 'webhook'
      ? { url, secretFile: aFile('secret', secret) }
      : { urlFile: aFile('url', url) };
  const settings = { ...spec, type, ...target };
  return Object.assign(server, { settings, token, secret, messages, accept });
}

export async function deliveries(api, filters = {}) {
  const query = new URLSearchParams({ limit: 1000, ...filters });
  return (await api.get(`/notifications/deliveries?${query}`)).items;
}

export function deliveryReaches(api, id, fields) {
  return eventually(async () => {
    const delivery = (await deliveries(api)).find((each) => each.id === id);
    expect(delivery).toMatchObject(fields);
    return delivery;
  });
}

/** Waits until all that has been raised about the fleet has arrived, so that absence counts. */
export function allDelivered(stack, fleet) {
  return eventually(async () => {
    const open = await stack.sql(
      `SELECT n.key FROM notices n LEFT JOIN deliveries d ON d.notice_key = n.key
       WHERE n.fields::text LIKE $1 AND (NOT n.routed OR d.state <> 'delivered')`,
      [`%${fleet.name}%`],
    );
    expect(open).toEqual([]);
  });
}

/** The channel's messages that name the fleet. */
export function messagesAbout(channel, fleet) {
  return channel.messages.filter((message) => JSON.stringify(message).includes(fleet.name));
}
