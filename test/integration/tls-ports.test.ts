import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import tls from 'node:tls';
import { Registry } from 'prom-client';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { createLogger } from '../../src/server/logger.js';
import { createPortServer } from '../../src/server/port-server.js';
import { settingsSchema } from '../../src/server/settings.js';
import { anAuthority } from '../support/authority.js';
import { aBrowser } from '../support/browser.js';
import { aShell } from '../support/cli.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { aSupervisedHost } from '../support/supervised/host.js';
import { eventually, until } from '../support/until.js';

const stack = useStack({ processes: ['api'] });
const folder = mkdtempSync(join(tmpdir(), 'tidegate-tls-'));
const [servers, agents] = [anAuthority(folder), anAuthority(folder)];
const dispatcher = new Agent({ connect: { ca: servers.pem } });
afterAll(() => rmSync(folder, { recursive: true }));

async function aServer(roles, settings) {
  const server = await stack.addServer(roles, { tls: { reloadInterval: '50ms', ...settings } });
  return Object.assign(server, {
    https: server.origin.replace('http', 'https'),
    wss: server.opampUrl.replace('ws', 'wss'),
  });
}

function post({ https }, path, body) {
  const headers = { Authorization: `Bearer ${stack.api.token}` };
  const request = { dispatcher, method: 'POST', headers, body: JSON.stringify(body) };
  return fetch(`${https}/api/v1${path}`, request);
}

async function fingerprintAt(url) {
  const socket = tls.connect({ host: '127.0.0.1', port: new URL(url).port, ca: servers.pem });
  await once(socket, 'secureConnect');
  const { fingerprint256 } = socket.getPeerCertificate();
  socket.destroy();
  return fingerprint256;
}

function replace({ files }, next) {
  for (const name of ['certFile', 'keyFile']) copyFileSync(next.files[name], files[name]);
}

describe('with one certificate for both ports', () => {
  const leaf = servers.issue();
  let server;
  beforeAll(async () => {
    server = await aServer('api,gateway', leaf.files);
  });
  afterAll(() => server.kill());

  const overTls = (transport) => ({ url: server.wss, ca: servers.pem, transport });

  test('a deploy reaches agents over wss and https, and neither port answers in the clear', async () => {
    const both = [overTls('websocket'), overTls('http')];
    const fleet = await aFleet(stack, { agents: both, running: 'one' });

    expect(fleet.running('one')).toHaveLength(2);
    await expect(fetch(`${server.origin}/healthz`)).rejects.toThrow();
    await expect(
      fetch(new URL('/healthz', server.opampUrl.replace('ws', 'http'))),
    ).rejects.toThrow();
  });

  test('the snippet, the cookie and HSTS follow', async () => {
    const token = await (await post(server, '/enrollment-tokens', { name: 'edge' })).json();
    const { headers } = await post(server, '/sign-in', { token: stack.api.token });

    expect(parse(token.snippet).server).toEqual({
      endpoint: server.wss,
      headers: { Authorization: `Bearer ${token.token}` },
    });
    expect(token.command).toContain(`--server ${server.wss} `);
    expect(headers.get('Set-Cookie')).toContain('; Secure');
    expect(headers.get('Strict-Transport-Security')).toContain('max-age=31536000');
  });

  test('the CLI says how to trust a private CA, and then does', async () => {
    const shell = aShell({ env: { TIDEGATE_URL: server.https, TIDEGATE_TOKEN: stack.api.token } });

    expect(await shell.run('whoami')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('name its certificate in NODE_EXTRA_CA_CERTS'),
    });
    const env = { NODE_EXTRA_CA_CERTS: servers.file };
    expect(await shell.json('whoami', { env })).toMatchObject({ name: 'admin' });
  });

  test('a bad renewal leaves the old pair in use, and a good one drops no agent', async () => {
    const fleet = await aFleet(stack, { agents: [overTls('websocket')] });
    const next = servers.issue({ from: -1, to: 77 });

    copyFileSync(next.files.certFile, leaf.files.certFile);
    await until(() => /Cannot replace the certificate.*is not the key of/.test(server.log));
    replace(leaf, servers.issue({ from: -2, to: -1 }));
    await until(() => /Cannot replace the certificate.*expired at/.test(server.log));
    for (const url of [server.https, server.wss]) {
      expect(await fingerprintAt(url)).toBe(leaf.fingerprint);
    }

    replace(leaf, next);
    for (const url of [server.https, server.wss]) {
      await eventually(async () => expect(await fingerprintAt(url)).toBe(next.fingerprint));
    }
    const expiry = Date.parse(new X509Certificate(next.pems.cert).validTo) / 1000;
    const metrics = await (await fetch(`${server.https}/metrics`, { dispatcher })).text();
    for (const port of ['api', 'opamp']) {
      expect(metrics).toContain(`certificate_expiry_timestamp_seconds{port="${port}"} ${expiry}\n`);
    }
    await fleet.deploy('renewed');
    await fleet.hasStats({ inSync: 1 });
    expect(fleet.agents[0].lastError).toBeUndefined();
    expect(server.log).not.toContain(next.pems.key.split('\n')[1]);
  });

  test('a peer that never finishes its handshake does not hold up a stop', async () => {
    const settings = settingsSchema.parse({ tls: servers.issue().files });
    const own = await createPortServer(
      { settings, log: createLogger('silent'), probes: { metrics: new Registry() } },
      'api',
      {},
      () => {},
    );
    await once(own.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void own.close());
    const silent = net.connect(own.address().port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void silent.destroy());
    const [accepted] = await once(own, 'connection');

    own.closeAllConnections();

    expect(accepted.destroyed).toBe(true);
  });
});

describe('with a certificate for each port, and client certificates for agents', () => {
  const [api, opamp] = [servers.issue(), servers.issue()];
  const clientCaFile = join(folder, 'agents.crt');
  const settings = { api: api.files, opamp: { ...opamp.files, clientCaFile } };
  let gateway;
  beforeAll(async () => {
    writeFileSync(clientCaFile, agents.pem);
    gateway = await aServer('gateway', settings);
  });
  afterAll(() => gateway.kill());

  const presenting = (leaf, transport) => ({
    url: gateway.wss,
    ca: servers.pem,
    transport,
    clientCertificate: leaf && (() => leaf.pems),
  });

  /** The first error of an agent, which must not have got in. */
  function refusalOf(fleet, options) {
    return new Promise((onError, reject) => {
      const admitted = () => reject(new Error('The agent was let in.'));
      fleet.addAgent({ ...options, onError }).then(admitted, () => {});
    });
  }

  test('the probe port has its own certificate, and asks for none', async () => {
    const ready = await aShell().run(`ready --port ${new URL(gateway.origin).port}`);

    expect(await fingerprintAt(gateway.https)).toBe(api.fingerprint);
    expect(ready).toMatchObject({ code: 0, stderr: '✓ ready\n' });
  });

  test.each(['websocket', 'http'])(
    'over %s an agent needs a certificate and a token',
    async (by) => {
      const good = presenting(agents.issue(), by);
      const fleet = await aFleet(stack, { agents: [good], running: 'one' });
      const causeOf = async (options) => (await refusalOf(fleet, options)).message;

      expect(await causeOf(presenting(undefined, by))).toMatch(/client certificate/);
      expect(await causeOf(presenting(servers.issue(), by))).toMatch(/client certificate/);
      expect(await causeOf(presenting(agents.issue({ from: -2, to: -1 }), by))).toMatch(
        /client cert/,
      );
      expect(await causeOf({ ...good, token: 'tge_unknown' })).toMatch(/status 401/);
      expect(await causeOf({ ...good, ca: undefined })).toMatch(/with --ca-file/);
      expect(await causeOf({ ...good, url: gateway.opampUrl })).toMatch(/use wss or https/);
      await fleet.hasStats({ agents: 1 });
      for (const cause of ['none was presented', 'SELF_SIGNED_CERT_IN_CHAIN', 'CERT_HAS_EXPIRED']) {
        await until(() => gateway.log.includes(`Refused a client for its certificate (${cause}`));
      }
    },
  );

  test('supervise starts its agent on an expired certificate, and connects once it is renewed', async () => {
    const fleet = await aFleet(stack);
    const leaf = agents.issue({ from: -2, to: -1 });
    const host = await aSupervisedHost({ files: { 'main.yaml': 'local' } });
    host.shell.write('token', fleet.token);

    const job = host.launch([
      ...['--server', gateway.wss, '--ca-file', servers.file],
      ...['--cert-file', leaf.files.certFile, '--key-file', leaf.files.keyFile],
    ]);
    await job.says('expired at');
    await job.says('accepts the client certificate');
    await until(() => host.pids().length === 1);
    replace(leaf, agents.issue());

    await fleet.hasStats({ online: 1 });
    expect(host.pids()).toHaveLength(1);
  });

  test('simulate takes the same flags', async () => {
    const { token } = await aFleet(stack);
    const { certFile, keyFile } = agents.issue().files;
    const line = `simulate --count 2 --duration 1ms --server ${gateway.wss} --token ${token}`;
    const flags = `--ca-file ${servers.file} --cert-file ${certFile}`;

    expect(await aShell().run(`${line} ${flags} --key-file ${keyFile}`)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('2 simulated agents connected'),
    });
    expect(await aShell().run(`${line} ${flags}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--cert-file and --key-file go together'),
    });
  });

  test('a new list of CAs applies without a restart, also to those who were let in before', async () => {
    const [before, others] = [presenting(agents.issue(), 'http'), anAuthority(folder)];
    const fleet = await aFleet(stack, { agents: [before] });

    writeFileSync(clientCaFile, others.pem);
    await fleet.addAgent(presenting(others.issue()));

    fleet.agents[0].dropConnection();
    await until(() => /accepts the client certificate/.test(fleet.agents[0].lastError?.message));
    expect((await refusalOf(fleet, before)).message).toMatch(/client certificate/);
  });
});

test('behind a listed proxy its headers give address, scheme and host, and else they do not', async () => {
  // The API stays plain here, so it needs none of the gateway's files.
  const opamp = { certFile: 'absent', keyFile: 'absent', clientCaFile: 'absent' };
  const proxied = await stack.addServer('api', { trustedProxies: ['127.0.0.0/8'], tls: { opamp } });
  const forwarded = {
    Origin: undefined,
    'X-Forwarded-For': '192.0.2.7',
    'X-Forwarded-Proto': 'https',
    'X-Forwarded-Host': 'tidegate.example.com',
  };
  async function seenBy(origin) {
    const browser = aBrowser(origin, forwarded);
    const { headers } = await browser.signIn({ token: stack.api.token });
    const { items } = await stack.api.get('/audit?action=user.sign_in&limit=1');
    const { body } = await browser.call('POST', '/enrollment-tokens', { name: 'edge' });
    const isSecure = headers.get('Set-Cookie').includes('; Secure');
    return { ...body, isSecure, address: items[0].after.address };
  }

  const behindProxy = await seenBy(proxied.origin);
  expect(behindProxy).toMatchObject({
    isSecure: true,
    address: '192.0.2.7',
    opampUrl: expect.stringMatching(/^wss:\/\/tidegate\.example\.com:/),
    command: expect.stringContaining('--cert-file agent.crt --key-file agent.key'),
  });
  expect(parse(behindProxy.snippet).server.tls).toEqual({
    cert_file: 'agent.crt',
    key_file: 'agent.key',
  });
  expect(await seenBy(stack.api.origin)).toMatchObject({
    isSecure: false,
    address: '127.0.0.1',
    opampUrl: expect.stringMatching(/^ws:\/\/127\.0\.0\.1:/),
  });
});

test('a worker starts on an expired certificate, which only its probes use, and warns', async () => {
  const worker = await aServer('worker', servers.issue({ from: -2, to: -1 }).files);
  onTestFinished(() => worker.kill());

  expect(worker.log).toMatch(/"level":40.*"port":"probes".*expired at/);
  expect(await aShell().run(`ready --port ${new URL(worker.origin).port}`)).toMatchObject({
    code: 0,
  });
});

test('a bad certificate stops the start before Postgres is asked, and dev refuses any', async () => {
  const shell = aShell({ env: { DATABASE_URL: `${stack.databaseUrl}_absent` } });
  shell.write('tls.yaml', JSON.stringify({ tls: servers.issue({ from: -2, to: -1 }).files }));

  expect(await shell.run('serve -c tls.yaml --port 0 --opamp-port 0')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /^✗ The certificate in tls\.certFile .* expired at .*Renew it\.\n$/,
    ),
  });
  expect(await shell.run('dev -c tls.yaml --port 0 --opamp-port 0')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Use "tidegate serve"'),
  });
});
