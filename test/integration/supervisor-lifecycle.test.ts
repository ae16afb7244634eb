import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { newUid, uidToText } from '../../src/opamp/uid.js';
import { aCertificate } from '../support/loopback.js';
import { aSupervisedHost, TOKEN } from '../support/supervised/host.js';
import { eventually, until } from '../support/until.js';
import { aBystander, aFolder, stillRunning } from '../unit/embedded/support.js';

const files = { 'main.yaml': 'local' };
const started = async (options) => (await aSupervisedHost({ files, ...options })).start();

test('it describes the agent and its host, and keeps even a reassigned uid', async () => {
  const host = await started({ flags: ['--name', 'edge-1', '--attribute', 'rack=7'] });
  expect(host.last('description')).toMatchObject({
    identifying: { 'service.name': 'otelcol', 'service.version': '1.0.0' },
    nonIdentifying: {
      'host.name': 'edge-1',
      'host.arch': expect.stringMatching(/^(amd64|arm64)$/),
      'tidegate.agent.type': 'otelcol',
      rack: '7',
    },
  });

  const assigned = newUid();
  host.server.replies.push({ newInstanceUid: assigned });
  const identifying = { 'service.instance.id': uidToText(assigned) };
  await host.reports('description', { identifying });
  await host.end('SIGTERM');
  await host.start();
  expect(host.last('instanceUid')).toEqual(assigned);
});

test.each([
  [{}, true],
  [{ flags: ['--no-packages'] }, false],
  [{ type: 'vector', files: {} }, false],
])('with %j, that it accepts packages is %s', async (options, accepts) => {
  const host = await started(options);
  expect((host.last('capabilities') & AgentCapability.AcceptsPackages) !== 0).toBe(accepts);
});

test('a crashed agent is started again after ever longer waits, and health says why', async () => {
  const host = await started();
  host.shell.write('events.fatal', '');

  const lastError = 'The agent exited with code 4:\nout of memory';
  await host.reports('health', { healthy: false, lastError });
  await host.job.says('again in 1s');
  await host.job.says('again in 2s');
  rmSync(host.at('events.fatal'));
  await host.reports('health', { healthy: true });
  expect(await host.running()).toBe('1.0.0 local');
});

test('an agent that cannot start still has its version, and a config can mend it', async () => {
  const host = await started({ files: { 'main.yaml': 'crash' } });
  expect([host.last('health').healthy, host.version()]).toEqual([false, '1.0.0']);

  await host.apply('good');
  expect(host.last('health').healthy).toBe(true);
});

test('a restart command is announced, then obeyed', async () => {
  const host = await started();
  host.server.replies.push({ restart: true });

  await until(() => host.pids().length === 2 && host.last('health').healthy);
  const [announced, back] = host.server.reported('health').slice(-2);
  expect(announced).toMatchObject({ status: 'Starting', lastError: '' });
  expect(back.startTime).toBeGreaterThan(announced.startTime);
});

test('it forwards signals and output, and on SIGTERM stops the agent and says goodbye', async () => {
  const host = await started();
  writeFileSync(host.at('etc/main.yaml'), 'edited');
  for (const [name, event] of [
    ['SIGHUP', 'reload 1.0.0 edited'],
    ['SIGUSR1', 'USR1'],
    ['SIGUSR2', 'USR2'],
  ]) {
    host.job.child.kill(name);
    await until(() => host.events().includes(event));
  }
  await host.reports('effectiveConfig', [{ body: Buffer.from('edited') }]);
  const { code, stdout, stderr } = await host.end('SIGTERM');

  expect(code).toBe(0);
  expect(stdout).toContain('tick');
  expect(stderr).toContain('Everything is ready');
  expect(stderr).not.toContain('Debugger');
  expect(host.events().at(-1)).toBe('stop');
  expect(host.server.messages.at(-1).disconnect).toBe(true);
});

test('an agent that ignores SIGTERM is killed after --stop-timeout', async () => {
  const flags = ['--stop-timeout', '200ms'];
  const host = await started({ files: { 'main.yaml': 'stubborn' }, flags });

  expect((await host.end('SIGINT')).code).toBe(0);
  expect(await host.livePids()).toEqual([]);
});

test('a shutdown during an apply puts the files back, and blames no config', async () => {
  const host = await started();
  host.offer({ 'tidegate.yaml': 'mute' });
  await until(() => host.events().includes('start 1.0.0 mute'));

  expect((await host.end('SIGTERM')).code).toBe(0);
  expect(host.files()).toEqual(files);
  expect(await host.livePids()).toEqual([]);
  expect(host.last('remoteConfigStatus').status).toBe('applying');
});

test('without a server it starts on the last good config', async () => {
  const host = await started();
  await host.apply('good');
  await host.end('SIGTERM');
  rmSync(host.at('etc/main.yaml'));
  host.server.refusals.push(...Array(100).fill({ status: 503 }));

  await host.launch().says('status 503');
  await eventually(async () => expect(await host.running()).toBe('1.0.0 good'));
});

test('the agent of a killed supervisor works on, until the next one replaces it', async () => {
  const host = await started();
  await host.apply('good', 'good');
  await host.end('SIGKILL');
  const ticks = () => statSync(host.at('events.ticks')).size;
  const before = ticks();
  await until(() => ticks() > before + 5);

  await host.start();
  expect(host.events().slice(-3)).toEqual(['start 1.0.0 good', 'stop', 'start 1.0.0 good']);
  expect(await host.livePids()).toHaveLength(1);
  expect(host.last('remoteConfigStatus')).toMatchObject({ hash: Buffer.from('good') });
});

test("a process that has come by a dead agent's pid is left alone", async () => {
  const host = await started();
  await host.end('SIGTERM');
  const record = JSON.parse(readFileSync(host.at('state/process.json'), 'utf8'));
  const pid = aBystander();
  host.shell.write('state/process.json', JSON.stringify({ ...record, pid }));

  await host.start();
  expect(host.job.stderr).not.toContain('left behind');
  expect(await stillRunning([pid])).toEqual([pid]);
});

test('a second supervisor is kept off a state directory', async () => {
  const host = await started();
  const { code, stderr } = await host.shell.run(host.line());

  expect(code).toBe(1);
  expect(stderr).toContain(`(pid ${host.job.child.pid}) is using`);
  expect(host.events()).toEqual(['start 1.0.0 local']);
});

test('a state directory of format 1 opens, and one of a later format is refused', async () => {
  const host = await aSupervisedHost();
  const uid = '019a0000-0000-7000-8000-000000000001';
  const applied = {
    configPath: host.at('etc/main.yaml'),
    hash: 'ab',
    files: [{ name: 'main.yaml', body: 'a2VwdA==' }],
    local: null,
    pending: [],
  };
  mkdirSync(host.at('state'));
  host.shell.write('state/applied.json', JSON.stringify(applied));
  host.shell.write('state/identity.json', JSON.stringify({ format: 2 }));
  expect((await host.launch().ended).stderr).toContain('A later release of Tidegate wrote');

  host.shell.write('state/identity.json', JSON.stringify({ format: 1, uid }));
  const moved = await host.launch(['--config-path', 'other.yaml']).ended;
  expect(moved.stderr).toContain('Pass that --config-path');
  await host.start();
  expect(uidToText(host.last('instanceUid'))).toBe(uid);
  expect(await host.running()).toBe('1.0.0 kept');
});

test('the token reaches the server, and neither the agent nor the log', async () => {
  const host = await aSupervisedHost({ files });
  await host.start(['--', '--feature-gates=x'], { COPY: TOKEN, TIDEGATE_TOKEN: 'of-a-user' });
  const launch = readFileSync(host.at('events.launch'), 'utf8');

  expect(host.server.attempts[0].authorization).toBe(`Bearer ${TOKEN}`);
  expect(launch).toContain('main.yaml --feature-gates=x');
  expect(launch + host.job.stderr).not.toMatch(new RegExp(`${TOKEN}|of-a-user`));
});

test.each(['wss', 'https'])('over %s it trusts a private CA only when told to', async (scheme) => {
  const tls = aCertificate(aFolder());
  const host = await aSupervisedHost({ files, tls });
  const server = ['--server', host.server.url.replace('wss', scheme)];

  await host.launch(server).says('self-signed certificate');
  await host.end('SIGTERM');
  expect(host.server.attempts).toEqual([]);
  await host.start([...server, '--ca-file', tls.file]);
  expect(await host.apply('one')).toMatchObject({ status: 'applied' });
});

test("it loads none of the server's dependencies", async () => {
  const host = await aSupervisedHost({ files });
  const preload = new URL('../support/supervised/list-modules.js', import.meta.url);
  await host.start([], { NODE_OPTIONS: `--import=${preload}`, MODULES: host.at('modules') });
  await host.apply('one');

  const imported = readFileSync(host.at('modules'), 'utf8').matchAll(/.*node_modules\/([^/]+)/g);
  const packages = new Set([...imported].map(([, name]) => name));
  const allowed = 'commander fastest-levenshtein long protobufjs ulid ws yaml zod'.split(' ');
  expect(packages).toContain('ws');
  expect([...packages].filter((name) => !allowed.includes(name))).toEqual([]);
});

test.each([
  ['--type=logstash', 'Give one of otelcol, vector'],
  ['--server=localhost:4320', '--server is not an OpAMP URL'],
  ['--token-file=missing', 'Cannot read --token-file'],
  ['--token-file=agent', 'holds no token'],
  ['--ca-file=token', 'holds no certificate'],
  ['--package-key=token', 'holds no usable key'],
  ['--binary=./token', 'is not an executable file'],
  ['--config-path=etc', 'is not a file'],
  ['--extra-config=missing', 'is not a file'],
  ['--health-url=13133', 'is not an HTTP URL'],
  ['--attribute=service.version=9', 'sets service.version itself'],
  ['--settle=3', 'Write a duration with its unit'],
])('%s is refused before anything starts', async (flag, message) => {
  const host = await aSupervisedHost({ files });

  expect(await host.launch([flag]).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect(host.events()).toEqual([]);
});
