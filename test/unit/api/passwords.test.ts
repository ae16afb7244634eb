import { pbkdf2 } from 'node:crypto';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { isPasswordOf } from '../../../src/commands/secrets.js';

const GUESSES = 10;

test('a burst of guesses does not hold up the hashing that opens a connection to Postgres', async () => {
  let checked = 0;
  const guesses = Array.from({ length: GUESSES }, () =>
    isPasswordOf(null, 'wrong').then(() => (checked += 1)),
  );
  await new Promise(setImmediate);

  await promisify(pbkdf2)('password', 'salt', 1, 32, 'sha256');
  const aheadOfIt = checked;

  await Promise.all(guesses);
  expect(aheadOfIt).toBeLessThan(GUESSES / 2);
});
