import { listed } from '../../domain/build/gate.js';
import { conflict, DomainError } from '../../domain/errors.js';
import { digestOf } from '../../domain/hash.js';
import { assertSound, type BundleFile } from '../../domain/operator/bundle/files.js';
import { storableJson } from '../../domain/text.js';
import type { Inspector } from '../../offload/inspector.js';
import { OperatorBundles } from '../../store/entities/operators.js';
import { lockCatalog } from '../../store/locks.js';
import { getBundle, readCatalog, readUsers } from '../../store/operator-bundles.js';
import type { CatalogEntry } from '../../store/operator-bundles.js';
import { query } from '../../store/sql.js';
import { newId } from '../secrets.js';
import type { Scope, Tx } from '../transaction.js';

const bundleScope = (id: string): Scope => ({ subject: `operator-bundle/${id}` });

export async function addBundle(
  tx: Tx,
  files: BundleFile[],
  inspector: Inspector,
): Promise<CatalogEntry> {
  tx.authorize('administer', null, { subject: 'operator-bundles' });
  assertSound(files);
  // It holds no lock yet, and the largest bundles take longer to read than a transaction may idle.
  await query(tx.db, `SET LOCAL idle_in_transaction_session_timeout = '5min'`);
  const { summary, fields } = storableJson(await inspector.readOperatorBundle(files));
  const { kind, package: name, version } = summary;
  const digest = digestOf(Object.fromEntries(files.map(({ path, body }) => [path, body])));

  await lockCatalog(tx.db, 'exclusive');
  const [earlier] = await readCatalog(tx.db, { kind, package: name, version });
  if (earlier) throw exists(earlier, digest);
  const entry = {
    ...summary,
    id: newId(tx.now),
    digest,
    createdBy: tx.actor.name,
    createdAt: tx.now,
  };
  await tx.db.insert(OperatorBundles, { ...entry, fields, files });
  tx.audit('operator_bundle.create', bundleScope(entry.id), {
    after: { kind, package: name, version, digest },
  });
  return entry;
}

function exists(earlier: CatalogEntry, digest: string): DomainError {
  const { id, kind, package: name, version } = earlier;
  const isSame = earlier.digest === digest;
  return new DomainError({
    kind: 'conflict',
    code: 'bundle_exists',
    message: `The catalog has the ${kind} bundle of ${name} ${version} already, with ${isSame ? 'the same' : 'other'} files.`,
    remedy: isSame ? 'Use that one.' : 'Delete that one first, or give this one another version.',
    members: isSame ? { identical: id } : {},
  });
}

export async function deleteBundle(tx: Tx, id: string): Promise<void> {
  tx.authorize('administer', null, bundleScope(id));
  await lockCatalog(tx.db, 'exclusive');
  const entry = await getBundle(tx.db, { id });
  const { kind, package: name, version, digest } = entry;
  const users = await readUsers(tx.db, entry);
  if (users.length > 0) {
    throw conflict(
      'bundle_in_use',
      `The ${kind} bundle of ${name} ${version} is used by ${listed(users)}.`,
      'Upgrade or remove it there, and let those proposals end.',
    );
  }
  await tx.db.delete(OperatorBundles, { id });
  tx.audit('operator_bundle.delete', bundleScope(id), {
    before: { kind, package: name, version, digest },
  });
}
