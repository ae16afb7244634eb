import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { baseUrlOf, findServer } from '../../../src/cli/connect.js';
import { saveLogin } from '../../../src/cli/saved-login.js';
import { rememberLastDev } from '../../../src/dev/dev-file.js';
import { aFolder } from '../embedded/support.js';

function aHome() {
  const folder = aFolder();
  const env = { XDG_CONFIG_HOME: join(folder, 'config'), XDG_STATE_HOME: join(folder, 'state') };
  return { folder, env };
}

function aDevIn(dataDir, name, pid = process.pid) {
  mkdirSync(dataDir, { recursive: true });
  const info = { apiUrl: `http://${name}.test`, adminToken: name, pids: { dev: pid } };
  writeFileSync(join(dataDir, 'dev.json'), JSON.stringify(info));
  return dataDir;
}

test('each way to name a server comes before the next', async () => {
  const { folder, env } = aHome();
  const find = async (more = {}) => {
    const { url, token } = await findServer({ ...env, ...more }, join(folder, 'deep', 'inside'));
    return `${token} at ${url}`;
  };

  await rememberLastDev(aDevIn(join(folder, 'far'), 'last'), env);
  expect(await find()).toBe('last at http://last.test');
  aDevIn(join(folder, '.tidegate-demo'), 'near');
  expect(await find()).toBe('near at http://near.test');
  const TIDEGATE_DATA_DIR = aDevIn(join(folder, 'chosen'), 'named');
  expect(await find({ TIDEGATE_DATA_DIR })).toBe('named at http://named.test');
  await saveLogin(env, { url: 'https://saved.test', token: 'saved' });
  expect(await find({ TIDEGATE_DATA_DIR })).toBe('saved at https://saved.test');
  expect(await find({ TIDEGATE_TOKEN: 'own' })).toBe('own at https://saved.test');
  expect(await find({ TIDEGATE_TOKEN: 'own', TIDEGATE_URL: 'https://own.test' })).toBe(
    'own at https://own.test',
  );
});

test('a stored token never goes to the URL in the environment', async () => {
  const { folder, env } = aHome();
  aDevIn(join(folder, '.tidegate'), 'dev');
  await saveLogin(env, { url: 'https://saved.test', token: 'saved' });

  await expect(findServer({ ...env, TIDEGATE_URL: 'https://other.test' }, folder)).rejects.toThrow(
    'TIDEGATE_URL is set, but TIDEGATE_TOKEN is not.',
  );
});

test('a dev that has died is not used, and no other stands in for a named one', async () => {
  const { folder, env } = aHome();
  aDevIn(join(folder, '.tidegate'), 'other');
  const TIDEGATE_DATA_DIR = aDevIn(join(folder, 'mine'), 'dead', spawnSync('true').pid);

  await expect(findServer({ ...env, TIDEGATE_DATA_DIR }, folder)).rejects.toThrow(
    `no "tidegate dev" runs in ${TIDEGATE_DATA_DIR}`,
  );
});

test.each([
  ['https://a.test/', 'https://a.test'],
  ['https://a.test:8443/api/v1/', 'https://a.test:8443'],
  ['http://a.test/tidegate/api/v1', 'http://a.test/tidegate'],
])('%s is the server at %s', (text, url) => {
  expect(baseUrlOf(text, '--url')).toBe(url);
});
