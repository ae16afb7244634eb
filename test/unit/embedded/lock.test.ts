import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockDataDir } from '../../../src/dev/data-dir.js';
import { aBystander, aFolder, aProcessUsing } from './support.js';

test('a second run is refused with the pid of the first, until the first is killed', async () => {
  const dataDir = aFolder();
  const code = `await subject.lockDataDir(${JSON.stringify(dataDir)}); console.log('locked')`;
  const first = aProcessUsing('../data-dir', code);
  expect(await first.nextLine()).toBe('locked');

  await expect(lockDataDir(dataDir)).rejects.toMatchObject({
    name: 'DomainError',
    code: 'data_dir_in_use',
    message: expect.stringContaining(`"kill ${first.pid}", or pass another --data-dir`),
  });

  await first.kill();
  const rivals = await Promise.allSettled(Array.from({ length: 10 }, () => lockDataDir(dataDir)));
  expect(rivals.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
});

test('a lock whose pid now belongs to another program is taken over', async () => {
  const dataDir = aFolder();
  mkdirSync(join(dataDir, 'dev.lock'));
  writeFileSync(join(dataDir, 'dev.lock', `${aBystander()}-earlier`), 'an earlier boot');

  const lock = await lockDataDir(dataDir);
  await lock.release();

  expect(readdirSync(dataDir)).toEqual([]);
});

test("releasing twice leaves the next owner's lock alone", async () => {
  const dataDir = join(aFolder(), 'not made yet');
  const first = await lockDataDir(dataDir);
  await first.release();
  await lockDataDir(dataDir);

  await first.release();

  await expect(lockDataDir(dataDir)).rejects.toThrow(`pid ${process.pid}`);
});
