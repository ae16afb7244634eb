import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { migrationChecksums, RELEASED } from '../../scripts/released.js';
import { loadMigrations } from '../../src/store/migrate.js';

const released = JSON.parse(readFileSync(RELEASED.migrations, 'utf8'));

test('no released migration has been edited, renamed or removed', () => {
  expect(migrationChecksums()).toMatchObject(released);
});

test('new migrations come after the released ones, so that every database runs one order', () => {
  const names = Object.keys(released);

  expect(Object.keys(migrationChecksums()).slice(0, names.length)).toEqual(names);
});

test('every migration has a name that gets it run', async () => {
  expect(await loadMigrations()).toHaveLength(Object.keys(migrationChecksums()).length);
});
