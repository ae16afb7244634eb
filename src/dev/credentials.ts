import { join } from 'node:path';
import { bootstrapAdmin } from '../commands/bootstrap.js';
import { createEnrollmentToken } from '../commands/enrollment-tokens.js';
import { createSignInLink } from '../commands/sign-ins.js';
import { runAsSystem, type Tx } from '../commands/transaction.js';
import { isValid } from '../domain/access/enrollment.js';
import { sha256 } from '../domain/hash.js';
import { connectDatabase } from '../server/serve.js';
import type { Settings } from '../server/settings.js';
import { findTokenHolder } from '../store/access.js';
import { EnrollmentTokens } from '../store/entities/access.js';
import { findSignedIn } from '../store/sign-ins.js';
import { readIfPresent, writePrivate } from '../system/files.js';

interface Credentials {
  adminToken: string;
  enrollmentToken: string;
  signInCode: string;
}

const ADMIN = 'admin';
const TOKEN_NAME = 'dev';

/** The tokens of the last run, or new ones in place of those that no longer work. */
export async function ensureCredentials(dataDir: string, settings: Settings): Promise<Credentials> {
  // Postgres keeps only hashes, and dev.json goes at every stop.
  const file = join(dataDir, 'tokens.json');
  const kept = await readKept(file);
  const database = await connectDatabase(settings);
  try {
    const admin = await runAsSystem(database, (tx) => adminToken(tx, kept.adminToken));
    const credentials = {
      adminToken: admin,
      signInCode: await runAsSystem(database, (tx) => signInCode(tx, admin, kept.signInCode)),
      enrollmentToken: await runAsSystem(database, (tx) =>
        enrollmentToken(tx, kept.enrollmentToken),
      ),
    };
    await writePrivate(file, `${JSON.stringify(credentials, null, 2)}\n`);
    return credentials;
  } finally {
    await database.destroy();
  }
}

async function readKept(file: string): Promise<Partial<Credentials>> {
  const text = await readIfPresent(file);
  try {
    return { ...(JSON.parse(text ?? '') as Partial<Credentials>) };
  } catch {
    return {};
  }
}

async function adminToken(tx: Tx, kept = ''): Promise<string> {
  const holder = await findTokenHolder(tx.db, sha256(kept));
  return holder?.role === 'admin' ? kept : bootstrapAdmin(tx, ADMIN, TOKEN_NAME);
}

async function signInCode(tx: Tx, token: string, kept = ''): Promise<string> {
  const holder = await findSignedIn(tx.db, 'link', sha256(kept));
  return holder ? kept : createSignInLink(tx, token);
}

async function enrollmentToken(tx: Tx, kept = ''): Promise<string> {
  const known = await tx.db.findOneBy(EnrollmentTokens, { secretHash: sha256(kept) });
  if (known && isValid(known, tx.now)) return kept;
  return (await createEnrollmentToken(tx, { name: TOKEN_NAME })).token;
}
