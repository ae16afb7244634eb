import { listed } from '../../domain/build/gate.js';
import { pick } from '../../domain/collections.js';
import { conflict, DomainError } from '../../domain/errors.js';
import { digestOf } from '../../domain/hash.js';
import type { BundleFile } from '../../domain/operator/bundle/files.js';
import type { BundleSummary } from '../../domain/operator/model.js';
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
  { files, replace }: { files: BundleFile[]; replace?: boolean },
  inspector: Inspector,
): Promise<CatalogEntry> {
  tx.authorize('administer', null, { subject: 'operator-bundles' });
  // It holds no lock yet, and the largest bundles take longer to read than a transaction may idle.
  await query(tx.db, `SET LOCAL idle_in_transaction_session_timeout = '5min'`);
  const { summary, fields } = storableJson(await inspector.readOperatorBundle(files));
  const { kind, package: name, version } = summary;
  const digest = digestOf(Object.fromEntries(files.map(({ path, body }) => [path, body])));

  await lockCatalog(tx.db, 'exclusive');
  const [earlier] = await readCatalog(tx.db, { kind, package: name, version });
  if (earlier && (!replace || earlier.digest === digest)) throw exists(earlier, digest);
  if (earlier) await assertReplaceable(tx, earlier, summary);
  const entry = {
    ...summary,
    id: newId(tx.now),
    digest,
    createdBy: tx.actor.name,
    createdAt: tx.now,
  };
  // Under a new id, since a sync keeps the files of those that it knows.
  if (earlier) await tx.db.update(OperatorBundles, { id: earlier.id }, { ...entry, fields, files });
  else await tx.db.insert(OperatorBundles, { ...entry, fields, files });
  tx.audit('operator_bundle.create', bundleScope(entry.id), {
    before: earlier && { id: earlier.id, digest: earlier.digest },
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
    remedy: isSame ? 'Use that one.' : 'Replace that one, or give this one another version.',
    members: isSame ? { identical: id } : {},
  });
}

export async function deleteBundle(tx: Tx, id: string): Promise<void> {
  tx.authorize('administer', null, bundleScope(id));
  await lockCatalog(tx.db, 'exclusive');
  const entry = await getBundle(tx.db, { id });
  const { kind, package: name, version, digest } = entry;
  await assertUnused(tx, entry, { withFailed: true });
  await tx.db.delete(OperatorBundles, { id });
  tx.audit('operator_bundle.delete', bundleScope(id), {
    before: { kind, package: name, version, digest },
  });
}

/** The way out for an API that cannot start, and can no longer be taken back. */
async function assertReplaceable(
  tx: Tx,
  earlier: CatalogEntry,
  later: BundleSummary,
): Promise<void> {
  const termsOf = (bundle: BundleSummary): string =>
    digestOf(pick(bundle, ['provides', 'manages', 'requires']));
  // What the resolver has decided about a failed install has to stay true.
  await assertUnused(tx, earlier, { withFailed: termsOf(earlier) !== termsOf(later) });
}

async function assertUnused(
  tx: Tx,
  entry: CatalogEntry,
  which: { withFailed: boolean },
): Promise<void> {
  const users = await readUsers(tx.db, entry, which);
  if (users.length === 0) return;
  throw conflict(
    'bundle_in_use',
    `The ${entry.kind} bundle of ${entry.package} ${entry.version} is used by ${listed(users)}.`,
    'Upgrade or remove it there, and let those proposals end.',
  );
}
