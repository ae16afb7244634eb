import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/loopback.js';
import { aSupervisedHost } from '../support/supervised/host.js';
import { until } from '../support/until.js';
import { untilGone } from '../unit/embedded/support.js';

const APPLIED = { status: 'applied', error: '' };
const LOCAL = { 'main.yaml': 'local' };

const started = async (options) => (await aSupervisedHost(options)).start();
const modeOf = (path) => lstatSync(path).mode & 0o777;
const effective = (host) => host.last('effectiveConfig').map(({ key, body }) => `${key}=${body}`);

test('a config goes to --config-path, private, and is APPLIED together with its start time', async () => {
  const host = await started({ files: LOCAL });
  const { startTime } = host.last('health');
  await host.apply('one');

  expect(host.server.reported('remoteConfigStatus').map(({ status }) => status)).toEqual([
    'unset',
    'applying',
    'applied',
  ]);
  const { health } = host.server.messages.findLast((message) => message.remoteConfigStatus);
  expect(health).toMatchObject({ healthy: true });
  expect(health.startTime).toBeGreaterThan(startTime);
  expect(await host.running()).toBe('1.0.0 one');
  expect(effective(host)).toEqual(['main.yaml=one']);
  expect(modeOf(host.at('etc/main.yaml'))).toBe(0o600);
});

test('a refused config leaves the agent alone, and its error is the same on every host', async () => {
  const host = await started({ files: LOCAL });

  expect(await host.apply('invalid')).toMatchObject({
    status: 'failed',
    error: 'Error: main.yaml has invalid keys',
  });
  expect(host.events()).toEqual(['start 1.0.0 local']);
  expect(host.files()).toEqual(LOCAL);
});

test('a validator that hangs is killed, and the config fails', async () => {
  const host = await started({ files: LOCAL, flags: ['--validate-timeout', '2s'] });

  expect((await host.apply('hang')).error).toContain('no answer within 2s (--validate-timeout)');
  await untilGone([Number(readFileSync(host.at('events.validator'), 'utf8'))]);
});

test('a validator that hangs does not outlive a killed supervisor', async () => {
  const host = await started({ files: LOCAL });
  host.offer({ 'tidegate.yaml': 'hang' });
  const record = host.at('events.validator');
  const pid = await until(() => existsSync(record) && Number(readFileSync(record, 'utf8')));

  await host.end('SIGKILL');

  await untilGone([pid]);
});

test('a config that ends the agent just after it is ready is undone', async () => {
  const host = await started({ flags: ['--after-ready', '40s'] });

  expect((await host.apply('fleeting')).error).toBe('The agent exited with code 5:\nfatal error');
  expect(host.files()).toEqual({});
});

test('a hand edit is overwritten at the next start, with a warning', async () => {
  const host = await started();
  await host.apply('one');
  writeFileSync(host.at('etc/main.yaml'), 'edited');

  host.server.replies.push({ restart: true });

  await host.job.says('main.yaml was changed on the host');
  expect(host.files()).toEqual({ 'main.yaml': 'one' });
});

test('a config that crashes the agent is undone, and tried again when it is offered again', async () => {
  const host = await started();
  await host.apply('good');
  const failed = {
    status: 'failed',
    error: 'The agent exited with code 3:\ncannot listen (pid <pid>)',
  };

  expect(await host.apply({ 'main.yaml': 'crash', 'more.yaml': 'more' })).toMatchObject(failed);
  expect(await host.apply({ 'main.yaml': 'crash', 'more.yaml': 'more' })).toMatchObject(failed);
  expect(host.events().filter((event) => event.includes('crash'))).toHaveLength(2);
  expect(await host.running()).toBe('1.0.0 good');
  expect(host.files()).toEqual({ 'main.yaml': 'good' });
  expect(host.server.reported('health').every(({ healthy }) => healthy)).toBe(true);
});

test('an offer that equals what runs is APPLIED without a restart', async () => {
  const host = await started({ files: LOCAL });

  expect(await host.apply('local')).toMatchObject(APPLIED);
  expect(await host.apply('')).toMatchObject(APPLIED);
  expect(host.events()).toEqual(['start 1.0.0 local']);
  expect(host.files()).toEqual(LOCAL);
});

test('of the offers that arrive during an apply, only the latest is tried', async () => {
  const host = await started();
  for (const text of ['mute', 'skipped', 'latest']) host.offer({ 'tidegate.yaml': text }, text);
  // The answer to this shows that the supervisor has heard all three.
  host.server.replies.push({ flags: 1 });
  await until(() => host.server.reported('description').length > 1 && host.events().length > 0);
  process.kill(host.pids()[0], 'SIGTERM');

  await host.reports('remoteConfigStatus', { hash: Buffer.from('latest'), ...APPLIED });
  expect(host.events()).toEqual(['start 1.0.0 mute', 'stop', 'start 1.0.0 latest']);
});

test('with --health-url, a config counts only once that answers, and a later fault shows', async () => {
  let isWell = true;
  const answer = () => (isWell && host.files()['main.yaml'] !== 'sick' ? 200 : 503);
  const probe = await startServer({ answer });
  onTestFinished(probe.stop);
  const flags = ['--health-url', probe.origin, '--startup-timeout', '300ms'];
  const host = await aSupervisedHost({ files: LOCAL, flags });
  await host.start();

  expect((await host.apply('sick')).error).toContain('health check answers with status 503');
  expect(await host.running()).toBe('1.0.0 local');
  isWell = false;
  await host.reports('health', { healthy: false, lastError: expect.stringContaining('503') });
  isWell = true;
  await host.reports('health', { healthy: true, lastError: '' });
});

describe('the local config', () => {
  test('returns with its mode on an empty entry, also after a restart', async () => {
    const host = await aSupervisedHost();
    writeFileSync(host.at('etc/main.yaml'), 'local', { mode: 0o640 });
    await host.start();
    await host.apply({ 'main.yaml': 'one', 'two.yaml': 'two' });
    await host.end('SIGTERM');
    await host.start();

    expect(await host.apply('')).toMatchObject(APPLIED);
    expect(await host.running()).toBe('1.0.0 local');
    expect(host.files()).toEqual(LOCAL);
    expect(modeOf(host.at('etc/main.yaml'))).toBe(0o640);
  });

  test('is not written through if it is a link, and returns as that link', async () => {
    const host = await aSupervisedHost({ files: { 'site.yaml': 'site' } });
    symlinkSync('site.yaml', host.at('etc/main.yaml'));
    await host.start();

    await host.apply('one');
    expect(host.files()).toEqual({ 'main.yaml': 'one', 'site.yaml': 'site' });
    await host.apply('');
    expect(readlinkSync(host.at('etc/main.yaml'))).toBe('site.yaml');
    expect(await host.running()).toBe('1.0.0 site');
  });

  test('may be none: the agent then stops, and the host stays healthy', async () => {
    const host = await started();
    await host.apply('one');

    expect(await host.apply('')).toMatchObject(APPLIED);
    expect(await host.livePids()).toEqual([]);
    expect(host.files()).toEqual({});
    expect(effective(host)).toEqual([]);
    expect(host.last('health')).toMatchObject({ healthy: true, status: 'Waiting for a config' });
  });
});

describe('a bundle', () => {
  test("merges after the host's files, and takes only its own files away", async () => {
    const files = { ...LOCAL, 'site.yaml': 'site' };
    const host = await started({ files, flags: ['--extra-config', 'etc/site.yaml'] });

    await host.apply({ 'b.yaml': 'b', 'a.yaml': 'a' });
    expect(await host.running()).toBe('1.0.0 site local a b');
    expect(effective(host)).toEqual(['site.yaml=site', 'main.yaml=local', 'a.yaml=a', 'b.yaml=b']);
    await host.apply({ 'c.yaml': 'c' });
    expect(host.files()).toEqual({ ...files, 'c.yaml': 'c' });
  });

  test('that is a path, or would overwrite a file of the host, is refused', async () => {
    const files = { ...LOCAL, 'site.yaml': 'site' };
    const host = await started({ files });

    const overwriting = await host.apply({ 'a.yaml': 'a', 'site.yaml': 'mine' });
    const escaping = await host.apply({ 'a.yaml': 'a', '../b.yaml': 'b' });
    expect(overwriting.error).toContain('a file of its own named "site.yaml"');
    expect(escaping.error).toContain('"../b.yaml" is not a plain file name');
    expect(host.files()).toEqual(files);
    expect(host.events()).toEqual(['start 1.0.0 local']);
  });

  test("is validated beside the host's files, so that relative includes resolve", async () => {
    const host = await started({ files: { 'included.txt': 'x' } });
    expect(await host.apply('include')).toMatchObject(APPLIED);
  });
});

describe('an agent that can reload', () => {
  // No line of its output ends the wait early.
  const VECTOR = { type: 'vector', flags: ['--settle', '200ms'] };

  test('is signalled for one changed file, and stopped while two change', async () => {
    const host = await started(VECTOR);
    for (const texts of ['a1 b1', 'a2 b1', 'a3 b3']) {
      const [a, b] = texts.split(' ');
      await host.apply({ 'a.yaml': a, 'b.yaml': b });
      await until(() => host.events().at(-1)?.endsWith(texts));
    }

    expect(host.events()).toEqual([
      'start 1.0.0 a1 b1',
      'reload 1.0.0 a2 b1',
      'stop',
      'start 1.0.0 a3 b3',
    ]);
  });

  test('is restarted if the signal ends it', async () => {
    const host = await started({ ...VECTOR, files: { 'main.yaml': 'deaf' } });
    await until(() => host.events().length > 0);

    expect(await host.apply('next')).toMatchObject(APPLIED);
    await until(() => host.events().includes('start 1.0.0 next'));
  });

  test('is not waited for if it logs too little to tell of a reload', async () => {
    const flags = [...VECTOR.flags, '--stop-timeout', '1h'];
    const host = await started({ ...VECTOR, flags, files: { 'main.yaml': 'mute' } });
    await until(() => host.events().length > 0);

    expect(await host.apply('still mute')).toMatchObject(APPLIED);
  });

  test('goes on undisturbed when it refuses a reload', async () => {
    const host = await started({ ...VECTOR, files: LOCAL });
    await until(() => host.events().length > 0);

    expect((await host.apply('unreloadable')).error).toContain('Reload was not successful');
    expect(host.events()).toEqual(['start 1.0.0 local']);
    expect(host.files()).toEqual(LOCAL);
  });
});
