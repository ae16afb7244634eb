import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { expect, inject, onTestFinished, test } from 'vitest';
import { freePort } from '../../src/dev/embedded/ports.js';
import { apiClient } from '../support/api.js';
import { aBrowser, PASSWORD } from '../support/browser.js';
import { aShell } from '../support/cli.js';
import { aFleet } from '../support/fleet.js';
import { dropSchedules } from '../support/schedules.js';
import { uniqueName } from '../support/stack.js';
import { eventually } from '../support/until.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const ROLES = ['api', 'gateway', 'worker'];
const PASSWORDS = {
  POSTGRES_PASSWORD: 'of-the-superuser',
  TEMPORAL_DB_PASSWORD: 'of-temporal',
  // None of this would survive in a URL.
  TIDEGATE_DB_PASSWORD: 'of:tide/gate@%#?',
};

/** Needs no engine. It reads neither a developer's .env nor their override file. */
function compose(variables) {
  const args = '-f docker-compose.yml --env-file /dev/null config --format json'.split(' ');
  const { PATH, HOME } = process.env;
  const options = { cwd: ROOT, env: { PATH, HOME, ...variables }, encoding: 'utf8' };
  const alone = spawnSync('docker-compose', args, options);
  const result = alone.error ? spawnSync('docker', ['compose', ...args], options) : alone;
  if (result.error) throw new Error('These tests need docker-compose, or docker, on PATH.');
  return result;
}

function servicesWith(variables = {}) {
  const { status, stdout, stderr } = compose({ ...PASSWORDS, ...variables });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout).services;
}

function publishedBy(services) {
  return Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map((port) => `${name} ${port.host_ip}:${port.published}`),
  );
}

test.each(Object.keys(PASSWORDS))('without %s, or with an empty one, it is refused', (name) => {
  for (const value of [undefined, '']) {
    const { status, stderr } = compose({ ...PASSWORDS, [name]: value });

    expect(status).not.toBe(0);
    expect(stderr).toMatch(new RegExp(`${name}.*put a password in \\.env`));
  }
});

test("ports are on loopback unless asked, and Temporal's UI even then", () => {
  const asked = { TIDEGATE_API_BIND: '192.0.2.1', TIDEGATE_OPAMP_BIND: '192.0.2.2' };

  expect(publishedBy(servicesWith())).toEqual([
    'api 127.0.0.1:8080',
    'gateway 127.0.0.1:4320',
    'temporal-ui 127.0.0.1:8233',
  ]);
  expect(publishedBy(servicesWith(asked))).toEqual([
    'api 192.0.2.1:8080',
    'gateway 192.0.2.2:4320',
    'temporal-ui 127.0.0.1:8233',
  ]);
});

test('what lasts has a health check and restarts, and what is mounted exists', () => {
  for (const [name, service] of Object.entries(servicesWith())) {
    const runsOnce = ['temporal-schema', 'temporal-namespace'].includes(name);
    expect(service.restart, name).toBe(runsOnce ? 'on-failure:5' : 'unless-stopped');
    expect('healthcheck' in service, name).toBe(!runsOnce);
    const mounts = service.volumes?.filter(({ type }) => type === 'bind') ?? [];
    for (const { source } of mounts) expect(existsSync(source), source).toBe(true);
  }
});

test('Tidegate and Temporal each know only their own password', () => {
  const services = Object.entries(servicesWith());
  const knowing = (variable) =>
    services
      .filter(([, { environment }]) => Object.values(environment).includes(PASSWORDS[variable]))
      .map(([name]) => name);

  expect(knowing('POSTGRES_PASSWORD')).toEqual(['postgres']);
  expect(knowing('TEMPORAL_DB_PASSWORD')).toEqual(['postgres', 'temporal', 'temporal-schema']);
  expect(knowing('TIDEGATE_DB_PASSWORD')).toEqual(['api', 'gateway', 'postgres', 'worker']);
});

test("the roles' commands, as plain processes, pass their health checks and run a rollout", async () => {
  const services = servicesWith();
  const name = await aDatabaseWithOwner(services.postgres.environment.TIDEGATE_DB_PASSWORD);
  onTestFinished(() => dropSchedules(inject('services').temporalAddress, 'tidegate'));
  const [api, gateway, worker] = await Promise.all(ROLES.map((r) => onLoopback(services[r], name)));
  expect((await api.checkHealth()).code).toBe(1);

  const jobs = [api, gateway, worker].map((role) => role.start());
  for (const role of [api, gateway, worker]) {
    await eventually(async () => expect(await role.checkHealth()).toMatchObject({ code: 0 }));
  }
  await api.shell.output('bootstrap --password-file -', { input: PASSWORD });
  const origin = `http://127.0.0.1:${api.ports[8080]}`;
  const browser = aBrowser(origin);
  await browser.signIn({ name: 'admin', password: PASSWORD });
  const { body } = await browser.call('POST', '/users/admin/tokens', { name: 'test' });
  const stack = {
    api: apiClient(origin, body.token),
    opampUrl: `ws://127.0.0.1:${gateway.ports[services.gateway.ports[0].target]}/v1/opamp`,
    logs: () => jobs.map(({ stderr }) => stderr).join(''),
  };
  const fleet = await aFleet(stack, { agents: 3 });
  const rollout = await fleet.rollOut('one');

  const { workflowUrl } = await rollout.reaches('completed');
  expect(fleet.running('one')).toHaveLength(3);
  expect(workflowUrl).toContain(`//127.0.0.1:${services['temporal-ui'].ports[0].published}/`);
  for (const job of jobs) job.child.kill('SIGTERM');
  for (const job of jobs) expect((await job.ended).code, job.stderr).toBe(0);
});

/** Like deploy/databases.sql, so that Tidegate is no superuser. Both have the returned name. */
async function aDatabaseWithOwner(password) {
  const name = uniqueName('compose').replace('-', '_');
  const client = new pg.Client(inject('services').postgresUrl);
  await client.connect();
  await client.query(`CREATE USER ${name} PASSWORD ${client.escapeLiteral(password)}`);
  await client.query(`CREATE DATABASE ${name} OWNER ${name}`);
  onTestFinished(async () => {
    await client.query(`DROP DATABASE ${name} WITH (FORCE)`);
    await client.query(`DROP USER ${name}`);
    await client.end();
  });
  return name;
}

/** Changes only what a container would give a service: addresses, ports and its mount. */
async function onLoopback({ command, environment, healthcheck, volumes: [mount] }, database) {
  const { postgresUrl, temporalAddress } = inject('services');
  const ports = { 8080: await freePort(), 4320: await freePort() };
  const localize = (text) =>
    text
      .replace(/=(8080|4320)$/, (_all, port) => `=${ports[port]}`)
      .replace('0.0.0.0', '127.0.0.1')
      .replace(mount.target, mount.source)
      .replace('temporal:7233', temporalAddress)
      .replace(
        'tidegate@postgres:5432/tidegate',
        `${database}@${new URL(postgresUrl).host}/${database}`,
      );
  const env = Object.entries(environment).map(([name, value]) => [name, localize(value)]);
  const shell = aShell({ env: Object.fromEntries(env) });
  const [kind, program, ...check] = healthcheck.test;
  expect([kind, program]).toEqual(['CMD', 'tidegate']);
  return {
    shell,
    ports,
    // No test may call GitHub.
    start: () => shell.start([...command.map(localize), '--offline']),
    checkHealth: () => shell.run(check.map(localize)),
  };
}
