import { readdir, readFile } from 'node:fs/promises';
import type { DataSource, MigrationInterface, QueryRunner } from 'typeorm';
import { conflict } from '../domain/errors.js';
import { LOCKS } from './locks.js';

const FOLDER = new URL('../../migrations/', import.meta.url);
const FILE_NAME = /^(\d{13})-([a-z-]+)\.sql$/;

type Migration = new () => MigrationInterface;

/** Migrations are SQL files named `<milliseconds>-<words>.sql`. They only go forward. */
export async function loadMigrations(): Promise<Migration[]> {
  const files = (await readdir(FOLDER)).filter((file) => FILE_NAME.test(file));
  return files.sort().map(
    (file) =>
      class {
        // TypeORM reads the order from the end of the name.
        name = file.replace(FILE_NAME, '$2-$1');

        async up(runner: QueryRunner): Promise<void> {
          await runner.query(await readFile(new URL(file, FOLDER), 'utf8'));
        }

        down(): Promise<void> {
          return Promise.reject(new Error('Migrations only go forward. Restore a backup.'));
        }
      },
  );
}

/** Returns the names of the migrations that it ran. Replicas that start together take turns. */
export async function migrate(database: DataSource): Promise<string[]> {
  const holder = database.createQueryRunner();
  try {
    await holder.query('SELECT pg_advisory_lock($1)', [LOCKS.migrations]);
    const ran = await database.runMigrations({ transaction: 'each' });
    await assertNotNewer(database);
    return ran.map((migration) => migration.name);
  } finally {
    await holder.query('SELECT pg_advisory_unlock_all()').finally(() => holder.release());
  }
}

async function assertNotNewer(database: DataSource): Promise<void> {
  const known = new Set(database.migrations.map((migration) => migration.name));
  const applied = await database.query<{ name: string }[]>('SELECT name FROM migrations');
  const unknown = applied.find(({ name }) => !known.has(name));
  if (!unknown) return;
  throw conflict(
    'database_too_new',
    `A newer Tidegate has migrated this database (${unknown.name}).`,
    'Run that release or a later one, or restore a backup from before the upgrade.',
  );
}
