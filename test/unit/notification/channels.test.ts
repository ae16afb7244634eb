import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { channelsSchema } from '../../../src/domain/notification/channel.js';
import { SEVERITIES, wants } from '../../../src/domain/notification/events.js';
import { destinationOf } from '../../../src/integrations/channel-files.js';
import { aFolder } from '../embedded/support.js';
import { SECRET } from './support.js';

const CHANNEL = { name: 'ops', type: 'webhook', url: 'https://hooks.test/telltale' };

function aFile(content) {
  const path = join(aFolder(), 'file');
  writeFileSync(path, content);
  return path;
}

async function refusalOf(fields) {
  const { message } = await destinationOf({ ...CHANNEL, ...fields }, false).catch((error) => error);
  return message;
}

test.each([
  [
    { events: ['release.*', 'rollout.failed'] },
    ['release.new', 'release.breaking', 'rollout.failed'],
  ],
  [{ events: ['gitops.sync_failed'] }, ['gitops.sync_failed']],
  [
    { events: ['proposal.*'], minSeverity: 'warning' },
    ['proposal.waiting_approval', 'proposal.failed'],
  ],
  [{ minSeverity: 'critical' }, ['rollout.failed', 'rollout.rollback_failed', 'proposal.failed']],
  [{ events: [] }, Object.keys(SEVERITIES)],
  [{ events: ['*'] }, Object.keys(SEVERITIES)],
])('a channel with %j gets what it asks for', (filters, events) => {
  const [channel] = channelsSchema.parse([{ ...CHANNEL, ...filters }]);

  expect(Object.keys(SEVERITIES).filter((event) => wants(channel, event))).toEqual(events);
});

test.each([
  [{ events: ['rollouts.*'] }, 'Did you mean "rollout.*"?'],
  [{ events: ['*.failed'] }, 'No event matches this.'],
  [{ url: undefined }, 'Give either url or urlFile.'],
  [{ urlFile: 'url' }, 'Give either url or urlFile.'],
  [{ url: 'hooks.test/telltale' }, 'Give one whole URL'],
  [{ url: 'ftp://hooks.test/' }, 'must start with https://'],
  [{ type: 'slack', secretFile: 'secret' }, 'Only a channel of type webhook'],
  [{ headerPrefix: 'X Acme' }, 'as in X-Acme'],
])('a channel with %j is refused with advice', (fields, advice) => {
  const { error } = channelsSchema.safeParse([{ ...CHANNEL, ...fields }]);

  expect(error?.issues.map(({ message }) => message)).toEqual([expect.stringContaining(advice)]);
});

test('dev does without https and without a secret', async () => {
  const url = 'http://127.0.0.1:9000/';

  expect(await destinationOf({ ...CHANNEL, url }, true)).toEqual({ url, secret: undefined });
});

test.each([
  ['a line end', `${SECRET}\r\n`],
  ['a byte order mark', `\ufeff${SECRET}`],
  ['UTF-16, as PowerShell writes it', Buffer.from(`\ufeff${SECRET}\r\n`, 'utf16le')],
])('a secret file may have %s', async (_what, content) => {
  const { secret } = await destinationOf({ ...CHANNEL, secretFile: aFile(content) }, false);

  expect(secret).toBe(SECRET);
});

test('a secret file of raw bytes is refused as such', async () => {
  const secretFile = aFile(Buffer.alloc(40, 0xc3));

  expect(await refusalOf({ secretFile })).toMatch(/is not text\. Put its value on one line/);
});

test.each([
  ['urlFile', 'https://hooks.test/telltale'],
  ['secretFile', SECRET],
  ['secretFile', 'q83vEjRWeJq83vEj+WeJq83vEjRWeJq83vEjRWeJq80='],
])('a secret given as the path of %s is not repeated', async (key, secret) => {
  const refusal = await refusalOf({ [key]: secret });

  expect(refusal).toContain(`The ${key} of channel "ops" cannot be read`);
  expect(refusal).not.toContain(secret);
});

test.each([
  ['https://hooks.test/telltale\nhttps://hooks.test/other', 'Give one whole URL'],
  ['https://ada:telltale@hooks.test/', 'Take the user name and password out'],
  ['http://hooks.test/telltale', 'does not use https'],
])('a URL file with %j is refused without quoting it', async (content, advice) => {
  const refusal = await refusalOf({ urlFile: aFile(content) });

  expect(refusal).toContain(advice);
  expect(refusal).not.toContain('telltale');
});
