import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { remoteOf } from '../../../src/domain/gitops/settings.js';
import { checkGitAccess } from '../../../src/integrations/git/access.js';
import { loadSettings } from '../../../src/server/settings.js';

const folder = mkdtempSync(join(tmpdir(), 'tidegate-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));

function aFile(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function load(gitops) {
  const file = aFile('settings.yaml', JSON.stringify({ gitops }));
  return (await loadSettings(file, {}, {})).gitops;
}

async function refusalOf(promise) {
  const error = await promise.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  expect(error.message + JSON.stringify(error)).not.toContain('telltale');
  return error.message;
}

const HTTPS = { url: 'https://git.test/ops/fleets.git' };
const KEYS = { sshKeyFile: aFile('key', 'a key'), knownHostsFile: aFile('hosts', 'a host') };
const SSH = { url: 'git@git.test:ops/fleets.git', ...KEYS };

describe('gitops.url', () => {
  test.each([
    ['https://git.test/ops/fleets.git', 'https', 'git.test', 443],
    ['https://Git.Test:8443/fleets', 'https', 'git.test', 8443],
    ['https://[::1]:8443/fleets', 'https', '::1', 8443],
    ['git@git.test:ops/fleets.git', 'ssh', 'git.test', 22],
    ['git@git.test:/srv/fleets.git', 'ssh', 'git.test', 22],
    ['ssh://git@git.test/ops/fleets.git', 'ssh', 'git.test', 22],
    ['ssh://git@git.test:2222/~ada/fleets.git', 'ssh', 'git.test', 2222],
    ['/srv/our fleets', 'file', undefined, undefined],
    ['file:///srv/fleets', 'file', undefined, undefined],
  ])('%s is fetched over %s', async (url, transport, host, port) => {
    expect(await load({ url, ...(transport === 'ssh' && KEYS) })).toMatchObject({ url });
    expect(remoteOf(url)).toEqual({ transport, host, port });
  });

  test.each([
    '',
    'fleets',
    '../fleets',
    'git.test/ops/fleets',
    'git://git.test/fleets',
    'ext::program',
    '--upload-pack=program',
    'ssh://-option/fleets',
    'git@-option:fleets',
    'ssh://git@git.test:ops/fleets.git',
    'file://git.test/fleets',
    'https://git.test/fleets\n',
    'https://git.test\\@other.test/fleets',
    'https://git.test/fleets?private_token=telltale',
    'ada:telltale@git.test:fleets',
  ])('%j is refused, with the forms that work', async (url) => {
    expect(await refusalOf(load({ url }))).toMatch(/gitops\.url: Give an https URL, an ssh one/);
  });

  test.each([
    'https://ada:telltale@git.test/fleets',
    'https://telltale@git.test/fleets',
    'https://:telltale@git.test/fleets',
    'ssh://git:telltale@git.test/fleets',
  ])('the credentials in %s are refused, and not quoted', async (url) => {
    expect(await refusalOf(load({ url }))).toMatch(/gitops\.url: Take the credentials out/);
  });
});

test.each([
  { branch: 'main' },
  { branch: 'release/2.1' },
  { branch: 'refs/heads/größe' },
  { path: 'fleets/' },
  { path: './teams/../our fleets' },
])('%j is accepted', async (settings) => {
  expect(await load({ ...HTTPS, ...settings })).toMatchObject(settings);
});

test.each([
  ...['', '-f', 'a b', 'a..b', 'a:b', 'release/*', 'main~1', 'main@{1}'].map((branch) => [
    { ...HTTPS, branch },
    /gitops\.branch: Give the name of a branch/,
  ]),
  ...['..', '/fleets', 'fleets/../..', '.git/hooks'].map((path) => [
    { ...HTTPS, path },
    /gitops\.path: Give a folder within the repository/,
  ]),
  [{ branch: 'main' }, /branch and path belong to a url/],
  [{ dir: 'fleets', path: 'eu' }, /branch and path belong to a url/],
  [{ ...HTTPS, dir: 'fleets' }, /either url or dir/],
  [{ ...HTTPS, username: 'ada:telltale' }, /gitops\.username: .* without spaces or colons/],
  [{ ...HTTPS, sshKeyFile: 'key' }, /gitops\.sshKeyFile: Only an ssh url uses this/],
  [{ ...SSH, tokenFile: 'token' }, /gitops\.tokenFile: Only an https url uses this/],
  [{ ...SSH, sshKeyFile: undefined }, /gitops\.sshKeyFile: An ssh url needs this/],
  [{ ...SSH, knownHostsFile: undefined }, /gitops\.knownHostsFile: An ssh url needs this/],
])('%j is refused: %s', async (settings, message) => {
  expect(await refusalOf(load(settings))).toMatch(message);
});

describe("a worker's start", () => {
  const missing = join(folder, 'missing');

  test.each([
    ...['tokenFile', 'caFile', 'webhookSecretFile'].map((key) => [key, HTTPS]),
    ...['sshKeyFile', 'knownHostsFile'].map((key) => [key, SSH]),
  ])('is stopped by a %s that is missing', async (key, source) => {
    const settings = await load({ ...source, [key]: missing });
    const message = await refusalOf(checkGitAccess(settings, false));
    expect(message).toContain(`gitops.${key} cannot be read at ${missing}`);
  });

  test.each([
    ['an empty token', { tokenFile: aFile('empty', '\n') }, /tokenFile.* is empty/],
    ['two lines of token', { tokenFile: aFile('two', 'ada\ntelltale') }, /has several lines/],
    ['a token in place of its path', { tokenFile: 'glpat-telltale' }, /cannot be read \(/],
    ['a short secret', { webhookSecretFile: aFile('short', 'telltale') }, /at least 32 bytes/],
  ])('is stopped by %s', async (_what, changes, message) => {
    const settings = await load({ ...HTTPS, ...changes });
    expect(await refusalOf(checkGitAccess(settings, false))).toMatch(message);
  });

  test('is stopped by http, except under "tidegate dev"', async () => {
    const settings = await load({ url: 'http://git.test/fleets' });

    expect(await refusalOf(checkGitAccess(settings, false))).toMatch(/does not use https/);
    await expect(checkGitAccess(settings, true)).resolves.toBeUndefined();
  });
});
