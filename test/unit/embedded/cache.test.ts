import { readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cached } from '../../../src/dev/embedded/cache.js';
import { aFolder, aProcessUsing } from './support.js';

const fillWhole = async (folder) => writeFileSync(join(folder, 'whole'), '');

test('fetches that start together download once', async () => {
  const surroundings = { env: { XDG_CACHE_HOME: aFolder() }, say: () => {} };
  const fill = vi.fn(fillWhole);

  const folders = await Promise.all([1, 2, 3].map(() => cached('tool', surroundings, fill)));

  expect(fill).toHaveBeenCalledOnce();
  expect(new Set(folders).size).toBe(1);
  expect(readdirSync(folders[0])).toEqual(['whole']);
});

test('a fetch waits for another process, and starts over if that one is killed', async () => {
  const env = { XDG_CACHE_HOME: aFolder() };
  const doomed = aProcessUsing(
    'cache',
    `void subject.cached('tool', { env: ${JSON.stringify(env)} }, (folder) => {
      console.log(folder);
      return new Promise(() => {});
    })`,
  );
  writeFileSync(join(await doomed.nextLine(), 'half'), '');

  const said = [];
  const fetching = cached('tool', { env, say: (line) => said.push(line) }, fillWhole);
  await expect
    .poll(() => said, { timeout: 20_000 })
    .toEqual([`waiting for the download by pid ${doomed.pid}`]);
  await doomed.kill();
  const folder = await fetching;

  expect(readdirSync(folder)).toEqual(['whole']);
  expect(readdirSync(join(env.XDG_CACHE_HOME, 'tidegate'))).toEqual(['tool', basename(folder)]);
});
