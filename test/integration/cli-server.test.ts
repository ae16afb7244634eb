import pg from 'pg';
import { expect, inject, onTestFinished, test } from 'vitest';
import { sha256 } from '../../src/domain/hash.js';
import { aShell } from '../support/cli.js';
import { uniqueName } from '../support/stack.js';

async function query(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

async function anEmptyDatabase() {
  const { postgresUrl } = inject('services');
  const name = uniqueName('test').replace('-', '_');
  await query(postgresUrl, `CREATE DATABASE ${name}`);
  onTestFinished(async () => {
    await query(postgresUrl, `DROP DATABASE ${name} WITH (FORCE)`);
  });
  return Object.assign(new URL(postgresUrl), { pathname: name }).href;
}

test('serve names the variable that is missing', async () => {
  expect(await aShell().run('serve --port 0 --opamp-port 0')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^✗ DATABASE_URL is not set\. .*"tidegate dev".*\n$/),
  });
});

test('an unknown setting stops the start, naming the nearest', async () => {
  const shell = aShell();
  shell.write('settings.yaml', 'gateway:\n  pingIntervall: 5s\n');

  expect(await shell.run('serve -c settings.yaml')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /^✗ .*gateway\.pingIntervall: .*Did you mean "pingInterval"\?.*\n$/,
    ),
  });
});

test('migrate lays out an empty database, and bootstrap then makes an admin', async () => {
  const url = await anEmptyDatabase();
  const shell = aShell({ env: { DATABASE_URL: url } });

  expect(await shell.run('migrate')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('✓ ran migration foundation'),
  });
  const { stdout, stderr } = await shell.run('bootstrap --name root');

  expect(stderr).toBe('✓ root is an admin; this token is shown only now\n');
  expect(await query(url, 'SELECT u.name, role, secret_hash FROM users u, api_tokens')).toEqual([
    { name: 'root', role: 'admin', secret_hash: sha256(stdout.trim()) },
  ]);
});
