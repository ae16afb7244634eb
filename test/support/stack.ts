import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { afterAll, beforeAll, inject, onTestFailed } from 'vitest';
import { freePort } from '../../src/dev/embedded/ports.js';
import { mergePatch } from '../../src/domain/patch.js';
import { sha256 } from '../../src/domain/hash.js';
import { apiClient } from './api.js';
import { dropSchedules } from './schedules.js';

export const BINARY = fileURLToPath(new URL('../../bin/tidegate.js', import.meta.url));

/** A proxy of the machine's must not get what is meant for a test's own servers. */
const NO_PROXY = Object.fromEntries(
  ['http_proxy', 'https_proxy', 'no_proxy'].flatMap((name) => [
    [name, undefined],
    [name.toUpperCase(), undefined],
  ]),
);

export const uniqueName = (prefix) => `${prefix}-${randomBytes(4).toString('hex')}`;

/** One stack for all tests of a file. Its fields are there once the tests run. */
export function useStack(options = {}) {
  const stack = {};
  beforeAll(async () => {
    await startStack(options, stack);
  });
  afterAll(() => stack.stop?.());
  return stack;
}

/**
 * `tidegate serve` from the built package, on a database and a task queue of its own.
 * `processes` names the roles of each process; `settings` is what a `-c` file would hold,
 * and `env` is added to the environment. `prepare` fills the database before the first start.
 */
export async function startStack(options = {}, stack = {}) {
  const { processes = ['api,gateway,worker'], services = inject('services') } = options;
  const name = uniqueName('test').replace('-', '_');
  const folder = await mkdtemp(join(tmpdir(), 'tidegate-stack-'));
  const databaseUrl = Object.assign(new URL(services.postgresUrl), { pathname: name }).href;
  const addresses = { DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: services.temporalAddress };
  const env = { ...NO_PROXY, ...addresses, ...options.env };
  const base = { temporal: { taskQueue: name }, releases: { offline: true } };
  const settings = mergePatch(base, options.settings ?? {});
  await runSql(services.postgresUrl, `CREATE DATABASE ${name}`);

  Object.assign(stack, {
    ...services,
    databaseUrl,
    env,
    taskQueue: name,
    servers: [],
    sql: (text, values) => runSql(databaseUrl, text, values),
    logs: () => stack.servers.map((server) => server.log).join(''),
    /** The first process with this role. */
    server: (role) => stack.servers.find((server) => server.roles.includes(role)),
    async addServer(roles, overrides = {}) {
      const file = join(folder, `${uniqueName('settings')}.yaml`);
      await writeFile(file, JSON.stringify(mergePatch(settings, overrides)));
      for (let tries = 1; ; tries++) {
        const server = await newServer(roles, file, env);
        stack.servers.push(server);
        try {
          return await server.start();
        } catch (error) {
          // Another test file's process may have picked the same free port.
          if (tries === 3 || !server.log.includes('EADDRINUSE')) throw error;
          stack.servers.splice(stack.servers.indexOf(server), 1);
        }
      }
    },
    /** A new user, as an API client that also has its `name`. */
    async user(role) {
      const user = await stack.api.post('/users', { name: uniqueName(role), role });
      const { token } = await stack.api.post(`/users/${user.name}/tokens`, { name: 'test' });
      return { ...apiClient(stack.api.origin, token), name: user.name };
    },
    async stop() {
      await Promise.all(stack.servers.map((server) => server.kill()));
      await dropSchedules(services.temporalAddress, name);
      await runSql(services.postgresUrl, `DROP DATABASE ${name} WITH (FORCE)`).catch(() => {});
      await rm(folder, { recursive: true, force: true });
    },
  });

  await options.prepare?.(stack);
  await Promise.all(processes.map((roles) => stack.addServer(roles)));
  stack.opampUrl = stack.server('gateway')?.opampUrl;
  stack.api = apiClient(stack.server('api')?.origin, await seedAdmin(stack));
  return stack;
}

/** Prints the servers' logs if the running test fails. */
export function showLogsOnFailure(stack) {
  onTestFailed(() => console.error(endOfLogs(stack)));
}

/** Without the requests, of which waiting makes hundreds. */
export function endOfLogs(stack) {
  const logs = stack.logs().replaceAll(/^.*"msg":"Request"}\n/gm, '');
  return logs.slice(-8000);
}

async function newServer(roles, settingsFile, env) {
  const [port, opampPort] = [await freePort(), await freePort()];
  const args = ['serve', '--roles', roles, '-c', settingsFile];
  const ports = ['--port', String(port), '--opamp-port', String(opampPort)];
  let child;

  const server = {
    roles,
    origin: `http://127.0.0.1:${port}`,
    opampUrl: `ws://127.0.0.1:${opampPort}/v1/opamp`,
    log: '',
    get pid() {
      return child.pid;
    },
    get isRunning() {
      return child?.exitCode === null && child.signalCode === null;
    },
    /** Also starts it again after `kill`, on the same ports. */
    start() {
      child = spawn(process.execPath, [BINARY, ...args, ...ports], {
        env: { ...process.env, ...env },
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      const logStart = server.log.length;
      return new Promise((resolve, reject) => {
        child.on('exit', () => reject(new Error(`The server ended:\n${server.log}`)));
        child.stderr.on('data', (text) => {
          server.log += text;
          if (server.log.includes('Tidegate is ready', logStart)) resolve(server);
        });
      });
    },
    async kill(signal = 'SIGKILL') {
      if (!server.isRunning) return;
      child.kill(signal);
      await once(child, 'exit');
    },
    /** The sum of a metric's series. */
    async metric(name) {
      const text = await (await fetch(`${server.origin}/metrics`)).text();
      const series = text.split('\n').filter((line) => line.split(/[{ ]/)[0] === name);
      return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },
  };
  return server;
}

/** What `tidegate bootstrap` does, without the second that another process takes to start. */
async function seedAdmin(stack) {
  const token = `tga_${randomBytes(32).toString('hex')}`;
  await stack.sql(
    `INSERT INTO users (name, role, created_at) VALUES ('admin', 'admin', now()) ON CONFLICT DO NOTHING`,
  );
  await stack.sql(
    `INSERT INTO api_tokens (id, name, secret_hash, user_name, created_at)
     VALUES ('seed', 'seed', $1, 'admin', now())`,
    [sha256(token)],
  );
  return token;
}

async function runSql(connectionString, text, values) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}
