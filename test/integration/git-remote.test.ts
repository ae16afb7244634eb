import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished } from 'vitest';
import { test, vi } from 'vitest';
import { z } from 'zod';
import { defaultConfigLimits } from '../../src/domain/config/limits.js';
import { gitSettingsShape } from '../../src/domain/gitops/settings.js';
import { surveyFiles } from '../../src/domain/gitops/survey.js';
import { RemoteBranch } from '../../src/integrations/git/remote.js';
import { Outbound } from '../../src/integrations/outbound.js';
import { aKey, startSshServer } from '../support/git-server-ssh.js';
import { aTemporaryFolder, aToken, basic, descendantsOf } from '../support/git-server.js';
import { LOOPBACK, startGitServer } from '../support/git-server.js';
import { aFleetFile, useRepository } from '../support/git.js';
import { hang, startHttpProxy, startServer } from '../support/loopback.js';
import { until } from '../support/until.js';

const repository = useRepository();
const temporary = aTemporaryFolder(repository);
const https = await startGitServer(repository);
const ssh = await startSshServer(repository);
repository.commit({ 'fleet.yaml': aFleetFile('edge') });

beforeEach(() => {
  vi.stubEnv('TMPDIR', temporary.path);
  https.reset();
  ssh.know('127.0.0.1');
  Object.assign(ssh, { logins: 0, connections: 0 });
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => Promise.all([https.stop(), ssh.stop()]));

const PROXY_CHALLENGE = [
  'HTTP/1.1 407 Proxy Authentication Required',
  'Proxy-Authenticate: Basic realm="proxy"',
  'Connection: close',
  'Content-Length: 0\r\n\r\n',
].join('\r\n');

const READER = { maxBytes: 100_000, survey: (files) => surveyFiles(files, defaultConfigLimits) };
const toLoopback = async () => [{ address: '127.0.0.1', family: 4 }];

function aBranchOf(server, changes = {}, outbound = {}) {
  const settings = z.object(gitSettingsShape).parse({ ...server.settings, ...changes });
  const policy = new Outbound({ ...LOOPBACK, allowsLoopback: false, env: {}, ...outbound });
  const branch = new RemoteBranch(settings.url, settings, policy);
  return { read: (signal = new AbortController().signal) => branch.read(READER, signal) };
}

const read = (...args) => aBranchOf(...args).read();
const at = (server, host) => ({ url: server.settings.url.replace('127.0.0.1', host) });
const head = () => ({ revision: { id: repository.git('rev-parse', 'HEAD') } });

async function failureOf(reading) {
  const outcome = await reading.catch((error) => error);
  expect(outcome).toMatchObject({ kind: 'unavailable' });
  return outcome.message;
}

describe.each([
  ['https', https],
  ['ssh', ssh],
])('over %s', (_transport, server) => {
  test('the fleets under the path of the branch are read, and nothing stays on disk', async () => {
    repository.git('checkout', '--quiet', '-B', 'release/eu');
    const id = repository.commit({ 'eu/fleet.yaml': aFleetFile('eu') }, 'Add Europe');
    repository.git('checkout', '--quiet', 'main');

    const { revision, files } = await read(server, { branch: 'release/eu', path: 'eu' });

    expect(revision).toMatchObject({ id, commit: { subject: 'Add Europe' } });
    expect(files.declarations).toEqual([{ path: 'eu/fleet.yaml', body: aFleetFile('eu') }]);
    expect(temporary.checkouts()).toEqual([]);
  });

  test('a force push is followed', async () => {
    const branch = aBranchOf(server);
    repository.commit({}, 'To be undone');
    expect(await branch.read()).toMatchObject(head());

    repository.git('commit', '--quiet', '--amend', '--allow-empty', '--message', 'Rewritten');

    expect(await branch.read()).toMatchObject(head());
  });

  test('a branch that is missing is named', async () => {
    expect(await failureOf(read(server, { branch: 'mian' }))).toMatch(/no branch "mian"/);
  });

  test.each(['127.0.0.1', 'localhost'])('the outbound policy keeps Git from %s', async (host) => {
    const failure = await failureOf(read(server, at(server, host), { allowedCidrs: [] }));

    expect(failure).toMatch(/refuses .* a loopback address.*outbound\.allowedCidrs/);
    expect(server.connections).toBe(0);
  });

  test('a host name works', async () => {
    ssh.know('localhost');
    expect(await read(server, at(server, 'localhost'))).toMatchObject(head());
  });

  test('Git connects to the address that was vetted, and looks up no other', async () => {
    ssh.know('hooks.test');
    const checkout = await read(server, at(server, 'hooks.test'), { resolve: toLoopback });
    expect(checkout).toMatchObject(head());
  });
});

describe('over https', () => {
  test('a token that is rotated is used by the next sync', async () => {
    https.user = 'deploy+7';
    const branch = aBranchOf(https, { username: 'deploy+7' });
    await branch.read();

    https.rotate();
    repository.commit();

    expect(await branch.read()).toMatchObject(head());
  });

  test.each([
    ['no token', { tokenFile: undefined }, /Set gitops\.tokenFile/],
    ['another user', { username: 'ada' }, /Check gitops\.tokenFile and gitops\.username/],
    ['a certificate that is not trusted', { caFile: undefined }, /set gitops\.caFile/],
  ])('%s is told with its remedy', async (_what, changes, remedy) => {
    expect(await failureOf(read(https, changes))).toMatch(remedy);
  });

  test.each([401, 403])('a wrong token that comes back with a %i is not shown', async (status) => {
    const { answer, token } = https;
    https.answer = (request) => {
      const { authorization } = request.headers;
      if (!authorization) return answer(request);
      const body = `We know neither ${token} nor ${authorization.slice('Basic '.length)}`;
      return { status, headers: { 'Content-Type': 'text/plain' }, body };
    };

    const failure = await failureOf(read(https));

    expect(failure).toMatch(/We know neither .*Check gitops\.tokenFile/);
    expect(failure).not.toContain(token);
    expect(failure).not.toContain(basic(token));
  });

  test('a redirect is not followed', async () => {
    const elsewhere = await startServer();
    onTestFinished(() => elsewhere.stop());
    https.answer = ({ url }) => ({ status: 302, headers: { Location: elsewhere.origin + url } });

    expect(await failureOf(read(https))).toMatch(/Redirects are not followed/);
    expect(elsewhere.connections).toBe(0);
  });

  test('a server that hangs meets the timeout, and no process or folder stays', async () => {
    https.answer = hang;
    const failure = failureOf(read(https, { timeout: '3s' }));
    await until(() => https.requests.length > 0);
    const gits = descendantsOf(process.pid).filter(({ shown }) => shown.includes(https.origin));
    expect(gits.length).toBeGreaterThan(1);
    expect(temporary.checkouts()).toHaveLength(1);

    expect(await failure).toMatch(/not fetched within 3s.*gitops\.timeout/);

    await until(() => gits.every((git) => !git.isRunning()));
    expect(temporary.checkouts()).toEqual([]);
  });

  test('a fetch that is cancelled is not blamed on the repository', async () => {
    const [hold, controller] = [https.holdNextFetch(), new AbortController()];
    const reading = aBranchOf(https).read(controller.signal);
    await hold.isReached;

    controller.abort(new Error('The worker stops.'));

    await expect(reading).rejects.toBe(controller.signal.reason);
    expect(temporary.checkouts()).toEqual([]);
  });

  test.each([
    ['without credentials', '', undefined],
    ['with a password', 'ada:p%40ss@', `Basic ${basic('p@ss', 'ada')}`],
    ['with only a user name', 'ada@', `Basic ${basic('', 'ada')}`],
  ])('a proxy %s is used, and never gets the token', async (_what, credentials, expected) => {
    const proxy = await startHttpProxy(https);
    onTestFinished(() => proxy.stop());
    const [tunnel] = proxy.server.listeners('connect');
    const given = new Set();
    proxy.server.removeAllListeners('connect').on('connect', (request, client) => {
      const authorization = request.headers['proxy-authorization'];
      if (credentials && !authorization) return client.end(PROXY_CHALLENGE);
      given.add(authorization);
      tunnel(request, client);
    });
    const outbound = { proxy: proxy.origin.replace('//', `//${credentials}`) };

    expect(await read(https, {}, outbound)).toMatchObject(head());
    expect([...given]).toEqual([expected]);
  });
});

describe('over ssh', () => {
  const stranger = aKey(ssh.folder, 'stranger');

  test('a key that the server does not know is told with its remedy', async () => {
    const failure = await failureOf(read(ssh, { sshKeyFile: stranger.file }));
    expect(failure).toMatch(/Permission denied.*Give gitops\.sshKeyFile read access/);
  });

  test.each([
    ['unknown', () => ssh.know('hooks.test')],
    ['changed', () => ssh.know('127.0.0.1', stranger)],
  ])('a server whose key is %s is not logged in to, nor learned', async (_what, prepare) => {
    prepare();
    const known = readFileSync(ssh.settings.knownHostsFile, 'utf8');

    expect(await failureOf(read(ssh))).toMatch(/present key into gitops\.knownHostsFile/);

    expect(ssh).toMatchObject({ connections: 1, logins: 0 });
    expect(readFileSync(ssh.settings.knownHostsFile, 'utf8')).toBe(known);
  });

  test('a key that others can read is told with its remedy', async () => {
    const sshKeyFile = join(ssh.folder, 'open');
    copyFileSync(ssh.settings.sshKeyFile, sshKeyFile);
    chmodSync(sshKeyFile, 0o644);

    expect(await failureOf(read(ssh, { sshKeyFile }))).toMatch(/readable by its owner only/);
  });

  test.each([
    ['has lost its last line break', (key) => key.trim()],
    ['was saved on Windows', (key) => key.replaceAll('\n', '\r\n')],
  ])('a key that %s is not taken for one without access', async (name, mangle) => {
    const sshKeyFile = join(ssh.folder, name);
    const key = readFileSync(ssh.settings.sshKeyFile, 'utf8');
    writeFileSync(sshKeyFile, mangle(key), { mode: 0o600 });

    expect(await failureOf(read(ssh, { sshKeyFile }))).toMatch(/Unix line breaks/);
  });

  test('a key with a passphrase is told with its remedy', async () => {
    const sshKeyFile = join(ssh.folder, 'locked');
    copyFileSync(ssh.settings.sshKeyFile, sshKeyFile);
    execFileSync('ssh-keygen', ['-q', '-p', '-N', aToken(), '-f', sshKeyFile]);

    expect(await failureOf(read(ssh, { sshKeyFile }))).toMatch(/no passphrase/);
  });

  test('a machine without ssh is told to install it', async () => {
    const onlyGit = join(repository.outer, 'bin');
    mkdirSync(onlyGit);
    symlinkSync(join(repository.git('--exec-path'), 'git'), join(onlyGit, 'git'));
    vi.stubEnv('PATH', onlyGit);

    expect(await failureOf(read(ssh))).toMatch(/fetched: ssh: .*not found.*Install OpenSSH/);
  });
});

test("a checkout that a dead worker has left is removed, but not a live worker's", async () => {
  const [left, live, other] = ['tidegate-git-Left01', 'tidegate-git-Live01', 'tidegate-git-notes'];
  const yesterday = new Date(Date.now() - 24 * 3600_000);
  for (const name of [left, live, other]) {
    const path = join(temporary.path, name);
    mkdirSync(join(path, 'git'), { recursive: true });
    onTestFinished(() => rmSync(path, { recursive: true, force: true }));
    if (name !== live) utimesSync(path, yesterday, yesterday);
  }

  await read(https);

  expect(temporary.checkouts()).toEqual([live, other]);
});
