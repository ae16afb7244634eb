import { createPrivateKey } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { checkCertificates } from '../../../src/server/port-server.js';
import { publicUrlOf } from '../../../src/server/serve.js';
import { loadSettings } from '../../../src/server/settings.js';
import { temporalAccess } from '../../../src/server/temporal-access.js';
import { schemeOf } from '../../../src/server/tls-settings.js';
import { anAuthority } from '../../support/authority.js';

const folder = mkdtempSync(join(tmpdir(), 'tidegate-tls-'));
afterAll(() => rmSync(folder, { recursive: true }));
const authority = anAuthority(folder);
const { files, pems } = authority.issue();

let written = 0;
function aFile(text) {
  const path = join(folder, `file-${++written}`);
  writeFileSync(path, text);
  return path;
}

const settingsOf = (settings, env = {}) =>
  loadSettings(aFile(JSON.stringify(settings)), {}, { TEMPORAL_ADDRESS: 'temporal.test', ...env });
const check = async (tls) => checkCertificates((await settingsOf({ tls })).tls, ['api', 'opamp']);
const accessOf = async (temporal, env) => temporalAccess(await settingsOf({ temporal }, env));

const LOCKED = { type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'locked' };

test.each([
  ['a missing file', { keyFile: join(folder, 'absent') }, /keyFile cannot be read at .*absent/],
  ['an empty file', { certFile: aFile('') }, /certFile, .* is empty/],
  ['swapped files', { certFile: files.keyFile, keyFile: files.certFile }, /holds no certificate/],
  ['no key', { keyFile: files.certFile }, /keyFile .* holds no private key/],
  ['another key', { keyFile: authority.issue().files.keyFile }, /is not the key of the first/],
  ['a chain upside down', { certFile: aFile(authority.pem + pems.cert) }, /intermediate/],
  ['a chain cut short', { certFile: aFile(pems.cert + authority.pem.slice(0, 99)) }, /damaged/],
  ['a passphrase', { keyFile: aFile(createPrivateKey(pems.key).export(LOCKED)) }, /passphrase/],
  ['an expired certificate', authority.issue({ from: -2, to: -1 }).files, /expired at 20/],
  ['an early certificate', authority.issue({ from: 1, to: 2 }).files, /not valid before 20/],
  ['half a pair', { keyFile: undefined }, /both certFile and keyFile/],
])('%s is refused, for a port and for Temporal', async (_title, changed, cause) => {
  const pair = { ...files, ...changed };

  await expect(check(pair)).rejects.toThrow(cause);
  await expect(check({ opamp: pair })).rejects.toThrow(/tls\.opamp/);
  await expect(accessOf({ tls: pair })).rejects.toThrow(cause);
});

test('one file may hold the certificate, its chain and its key, with any line ends', async () => {
  const all = aFile((pems.cert + authority.pem + pems.key).replaceAll('\n', '\r\n'));

  await expect(check({ certFile: all, keyFile: all })).resolves.toBeUndefined();
});

test('a list of CAs needs TLS, and a certificate in it', async () => {
  const opamp = { clientCaFile: files.keyFile };

  await expect(check({ api: files, opamp })).rejects.toThrow(/clientCaFile.*need TLS/);
  await expect(check({ ...files, opamp })).rejects.toThrow(/clientCaFile .* holds no certificate/);
  await expect(accessOf({ tls: { enabled: false, caFile: authority.file } })).rejects.toThrow(
    /temporal\.tls\.enabled.*need TLS/,
  );
});

test.each([
  [null, 'http', 'ws'],
  [files, 'https', 'wss'],
  [{ api: files }, 'https', 'ws'],
  [{ api: null, opamp: files }, 'http', 'wss'],
])('only a port with a certificate speaks TLS (%#)', async (given, api, opamp) => {
  const settings = await settingsOf({ tls: given });

  expect(publicUrlOf(settings)).toBe(`${api}://127.0.0.1:8080`);
  expect(schemeOf(settings.tls, 'opamp')).toBe(opamp);
});

test.each([
  [{}, false],
  [{ tls: { enabled: true } }, true],
  [{ tls: { serverName: 'other.test' } }, true],
  [{ apiKey: 'key' }, true],
  [{ apiKey: 'key', tls: { enabled: false } }, false],
])('with %j, TLS to Temporal is %s', async (temporal, isOn) => {
  expect(Boolean((await accessOf(temporal)).tls)).toBe(isOn);
});

test('a secret in the wrong place or shape is refused without being shown', async () => {
  for (const refused of [
    () => accessOf({}, { TEMPORAL_API_KEY: 'two hidden\nlines' }),
    () => accessOf({ apiKeyFile: 'eyJhidden.a.b' }),
    () => accessOf({ tls: { ...files, keyFile: '-----BEGIN hidden' } }),
    () => settingsOf({ database: { urlFile: 'postgres://user:hidden@db.test/name' } }),
  ]) {
    const { message } = await refused().catch((error) => error);
    expect(message).toMatch(/cannot be read|odd characters/);
    expect(message).not.toContain('hidden');
  }
});

test('both lists of proxies count, and neither may hold every address', async () => {
  const both = { trustedProxies: ['10.1.0.0/16'], signIn: { trustedProxies: ['10.2.0.0/16'] } };

  expect((await settingsOf(both)).trustedProxies).toEqual(['10.1.0.0/16', '10.2.0.0/16']);
  await expect(settingsOf({ trustedProxies: ['::/0'] })).rejects.toThrow(/range of your proxies/);
});
