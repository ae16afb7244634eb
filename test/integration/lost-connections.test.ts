import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/store/database.js';
import { CHANNELS, listen } from '../../src/store/doorbell.js';
import { isOutage } from '../../src/store/sql.js';
import { aProxy } from '../support/proxy.js';
import { startStack, uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';
import { aFolder } from '../unit/embedded/support.js';

const { postgresUrl } = inject('services');

async function aPool(url) {
  const database = await openDatabase(url, 1);
  onTestFinished(() => database.destroy());
  return database;
}

function loseConnections(proxy) {
  proxy.blackHole();
  proxy.mend();
}

test('a pool replaces a connection that has gone silent, and frees its locks', async () => {
  const proxy = await aProxy(postgresUrl);
  const database = await aPool(proxy.url);
  const key = [uniqueName('lock')];
  // Unlike a transaction's lock, this one would be held for ever.
  await database.query('SELECT pg_advisory_lock(hashtext($1))', key);

  loseConnections(proxy);
  await expect(database.query('SELECT')).rejects.toSatisfy(isOutage);

  const tryLock = 'SELECT pg_try_advisory_lock(hashtext($1)) AS taken';
  await until(async () => (await database.query(tryLock, key))[0].taken);
});

test('a query that is merely slow keeps its connection', async () => {
  const database = await aPool(postgresUrl);
  expect(await database.query('SELECT 1 AS one FROM pg_sleep(5)')).toEqual([{ one: 1 }]);
});

test('a slow query goes on while a file that the URL names is gone', async () => {
  const sslrootcert = join(aFolder(), 'ca.pem');
  writeFileSync(sslrootcert, '');
  const url = new URL(postgresUrl);
  url.search = new URLSearchParams({ sslmode: 'disable', sslrootcert }).toString();
  const database = await aPool(url.href);
  rmSync(sslrootcert);

  expect(await database.query('SELECT 1 AS one FROM pg_sleep(4)')).toEqual([{ one: 1 }]);
});

test('a doorbell whose connection has gone silent listens again', async () => {
  const proxy = await aProxy(postgresUrl);
  const database = await aPool(postgresUrl);
  const rings = [];
  const doorbell = listen(proxy.url, 'events', (subject) => rings.push(subject));
  onTestFinished(() => doorbell.close());
  await until(() => rings.length === 1);

  loseConnections(proxy);
  await until(() => rings.length === 2);

  await database.query('SELECT pg_notify($1, $2)', [CHANNELS.events, 'again']);
  await until(() => rings.includes('again'));
});

test('a worker whose database fails while it starts exits, and so can be started again', async () => {
  const stack = await startStack({ processes: ['api'] });
  onTestFinished(() => stack.stop());
  // Its first query after the migrations reads this table.
  await stack.sql('ALTER TABLE versions RENAME TO hidden');

  await expect(stack.addServer('worker')).rejects.toThrow(/versions\\" does not exist/);
});
