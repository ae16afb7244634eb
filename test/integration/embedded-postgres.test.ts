import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../src/dev/embedded/postgres.js';
import { signal } from '../../src/system/processes.js';
import { findOnPath } from '../../src/system/tools.js';
import {
  aBystander,
  aFolder,
  aProcessUsing,
  aScript,
  childrenOf,
  orphanServersOf,
  stillRunning,
  untilGone,
} from '../unit/embedded/support.js';

const env = { ...process.env, DATABASE_URL: undefined };
const familyOf = ({ pid }) => [pid, ...childrenOf(pid).map((child) => child.pid)];
const modeOf = (path) => statSync(path).mode & 0o777;

async function start(options) {
  const postgres = await startPostgres({ env, ...options });
  onTestFinished(() => postgres.stop());
  return postgres;
}

async function startElsewhere(dataDir) {
  const parent = aProcessUsing(
    'postgres',
    `const env = { ...process.env, DATABASE_URL: '' };
     const server = await subject.startPostgres({ dataDir: ${JSON.stringify(dataDir)}, env });
     console.log(JSON.stringify(server))`,
  );
  return { parent, server: JSON.parse(await parent.nextLine()) };
}

async function query(url, sql) {
  const client = new pg.Client(url);
  try {
    await client.connect();
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

test('a new server is private, durable and blind to the locale, and can serve others', async () => {
  const dataDir = aFolder();
  const foreign = { ...env, LC_ALL: 'xx_XX.ISO-8859-1', PGPORT: '1', PGDATA: '/nowhere' };
  const postgres = await start({ dataDir, env: foreign });

  const [facts] = await query(
    postgres.url,
    `SELECT datname, datcollate, pg_encoding_to_char(encoding) AS encoding,
       (SELECT json_object_agg(name, setting) FROM pg_settings) AS settings,
       (SELECT array_agg(DISTINCT auth_method) FROM pg_hba_file_rules) AS auth
     FROM pg_database WHERE datname = current_database()`,
  );
  expect(facts).toMatchObject({
    datname: 'tidegate',
    datcollate: 'C',
    encoding: 'UTF8',
    auth: ['scram-sha-256'],
    settings: { listen_addresses: '127.0.0.1', max_connections: '200', fsync: 'on' },
  });
  expect(modeOf(dataDir)).toBe(0o700);

  const { password } = new URL(postgres.url);
  expect(modeOf(join(dataDir, 'postgres', 'password'))).toBe(0o600);
  expect(JSON.stringify(childrenOf(process.pid))).not.toContain(password);
  expect(readFileSync(join(dataDir, 'postgres', 'server.log'), 'utf8')).not.toContain(password);
  await expect(query(postgres.url.replace(password, 'wrong'), 'SELECT 1')).rejects.toThrow(
    'password authentication failed',
  );

  const unused = aFolder();
  const outside = await start({ dataDir: unused, env: { DATABASE_URL: postgres.url } });
  await outside.stop();
  expect(outside).toMatchObject({ url: postgres.url, pid: null });
  expect(outside.source).toMatch(/^Postgres \d\S* at DATABASE_URL$/);
  expect(readdirSync(unused)).toEqual([]);
  expect(await query(postgres.url, 'SELECT 1 AS alive')).toEqual([{ alive: 1 }]);
});

test('data comes back on the same address after every kind of crash', async () => {
  const dataDir = aFolder();
  const first = await start({ dataDir });
  const port = Number(new URL(first.url).port);
  await query(first.url, `CREATE TABLE notes AS SELECT 'kept' AS note`);

  // Only the postmaster dies, and a backend hangs on to the shared memory.
  const firstFamily = familyOf(first);
  signal(firstFamily[1], 'SIGSTOP');
  signal(first.pid, 'SIGKILL');
  const second = await start({ dataDir, port });
  await first.stop();
  expect(await stillRunning(firstFamily)).toEqual([]);
  expect(await query(first.url, 'TABLE notes')).toEqual([{ note: 'kept' }]);

  // Everything dies, and an unrelated program inherits the pid.
  for (const pid of familyOf(second)) signal(pid, 'SIGKILL');
  await second.exited;
  const bystander = aBystander();
  for (const file of ['server.pid', 'data/postmaster.pid']) {
    const path = join(dataDir, 'postgres', file);
    writeFileSync(path, readFileSync(path, 'utf8').replace(/^\d+/, String(bystander)));
  }
  const third = await start({ dataDir });
  expect(third.url).toBe(first.url);
  expect(await query(third.url, 'TABLE notes')).toEqual([{ note: 'kept' }]);
  expect(await stillRunning([bystander])).toEqual([bystander]);
});

test('a leftover server is replaced, and a server ends with its killed parent', async () => {
  const dataDir = aFolder();
  const first = await startElsewhere(dataDir);
  const leftovers = familyOf(first.server);
  await orphanServersOf(first.parent);
  expect(await query(first.server.url, 'SELECT 1 AS alive')).toEqual([{ alive: 1 }]);

  const second = await startElsewhere(dataDir);
  expect(second.server.url).toBe(first.server.url);
  expect(await stillRunning(leftovers)).toEqual([]);

  const family = familyOf(second.server);
  await second.parent.kill();
  await untilGone(family);
});

test('stop ends a stuck server, and a failed start quotes its own log', async () => {
  const dataDir = aFolder();
  const postgres = await start({ dataDir });
  const family = familyOf(postgres);
  for (const pid of family) signal(pid, 'SIGSTOP');

  await postgres.stop();
  expect(await stillRunning(family)).toEqual([]);

  appendFileSync(join(dataDir, 'postgres', 'data', 'postgresql.conf'), 'work_mem = plenty\n');
  const { message } = await start({ dataDir }).catch((error) => error);
  expect(message).toMatch(/exit code 1 before it was ready.*server\.log:\n.*"work_mem": "plenty"/);
  expect(message).not.toContain('ready to accept connections');
});

test('an initdb that is killed half way leaves no trace', async () => {
  const dataDir = aFolder();
  const bin = join(dataDir, 'bin');
  aScript(bin, 'postgres', 'echo "postgres (PostgreSQL) 17.0"');
  aScript(
    bin,
    'initdb',
    'data="${1#--pgdata=}"; mkdir "$data"; echo 17 > "$data/PG_VERSION"; kill -9 $$',
  );
  const abandoned = join(dataDir, 'postgres', 'initdb-earlier', 'data');
  mkdirSync(abandoned, { recursive: true });
  writeFileSync(join(abandoned, 'PG_VERSION'), '17\n');
  const said = [];

  const postgres = await start({
    dataDir,
    env: { ...env, PATH: `${bin}:${env.PATH}` },
    say: (line) => said.push(line),
  });

  expect(said[0]).toContain('initdb ended with SIGKILL');
  expect(await query(postgres.url, 'SELECT 1 AS alive')).toEqual([{ alive: 1 }]);
  expect(readdirSync(join(dataDir, 'postgres')).join()).not.toContain('initdb-');
});

const setpriv = findOnPath('setpriv', process.env);

test.runIf(process.getuid() === 0 && setpriv)(
  'root reaches its data below a closed directory without user namespaces',
  async () => {
    const dataDir = aFolder();
    const first = await start({ dataDir });
    await query(first.url, `CREATE TABLE notes AS SELECT 'kept' AS note`);
    await first.stop();

    const bin = aFolder();
    aScript(bin, 'unshare', 'echo "Operation not permitted" >&2; exit 1');
    const second = await start({ dataDir, env: { ...env, PATH: `${bin}:${env.PATH}` } });

    expect(await query(second.url, 'TABLE notes')).toEqual([{ note: 'kept' }]);
    expect(statSync(join(dataDir, 'postgres', 'data')).uid).not.toBe(0);
    expect(statSync(dataDir)).toMatchObject({ uid: 0, mode: 0o40700 });
  },
);
