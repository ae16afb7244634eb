import { conflict, type DomainError } from '../../domain/errors.js';
import { flagTag, type Flag } from '../../domain/flag/schema.js';
import { fieldsOf } from '../../domain/gitops/documents.js';
import { partOf, type GitLink, type Wish } from '../../domain/gitops/model.js';
import { Defaults, type VersionRow } from '../../store/entities/fleets.js';
import { findLink, saveLink } from '../../store/gitops.js';
import type { Tx } from '../transaction.js';

// What keeps people from editing what Git manages. Callers that write hold the fleet's lock.

async function linkInTheWay(tx: Tx, fleet: string): Promise<GitLink | null> {
  const link = tx.isFromGit ? null : await findLink(tx.db, fleet);
  return link?.orphaned === false ? link : null;
}

function managedByGit({ fleet, file }: GitLink): DomainError {
  return conflict(
    'managed_by_git',
    `Git manages fleet "${fleet}".`,
    `Change ${file} in the repository. In an emergency, roll back, revert or disable a flag here.`,
  );
}

export async function assertNotInGit(tx: Tx, fleet: string): Promise<void> {
  const link = await linkInTheWay(tx, fleet);
  if (link) throw managedByGit(link);
}

/** The collector's version may be chosen here, and the tap's secrets need not be committed. */
export async function assertGitLetsPatch(tx: Tx, fleet: string, patch: object): Promise<void> {
  const link = await linkInTheWay(tx, fleet);
  if (!link) return;
  const free = ['collector.version', ...(link.hasTapHeaders ? [] : ['exportTap.headers'])];
  const isFree = ([section, value]: [string, unknown]): boolean => {
    const keys = Object.keys(fieldsOf(value));
    return keys.length > 0 && keys.every((key) => free.includes(`${section}.${key}`));
  };
  if (!Object.entries(patch).every(isFree)) throw managedByGit(link);
}

/** A person may try again what Git names and the fleet does not serve, and nothing else. */
export async function assertGitLetsServe(tx: Tx, version: VersionRow): Promise<void> {
  const { id, fleet, agentType } = version;
  const link = await linkInTheWay(tx, fleet);
  if (!link) return;
  const isNamed = link.wishes.some((wish) => wish.version === id);
  if (isNamed && !(await tx.db.existsBy(Defaults, { fleet, agentType, version: id }))) return;
  throw managedByGit(link);
}

/** Agents that join may be sent the default, or what Git names as the next. */
export async function assertGitLetsPin(tx: Tx, fleet: string, version: string): Promise<void> {
  const link = await linkInTheWay(tx, fleet);
  if (!link || link.wishes.some((wish) => wish.version === version)) return;
  if (!(await tx.db.existsBy(Defaults, { fleet, version }))) throw managedByGit(link);
}

/** A flag may be switched off, and on again if Git has it on. */
export async function assertGitLetsPut(tx: Tx, stored: Flag | null, draft: Flag): Promise<void> {
  const link = await linkInTheWay(tx, draft.fleet);
  if (!link) return;
  const isOnInGit = link.flags.some(({ name, enabled }) => name === draft.name && enabled);
  const isOnlySwitched =
    stored !== null && flagTag({ ...stored, enabled: !stored.enabled }) === flagTag(draft);
  if (!isOnlySwitched || (draft.enabled && !isOnInGit)) throw managedByGit(link);
}

/** A person has decided what the fleet gets. No sync may then undo that for an earlier commit. */
export async function overruleGit(
  tx: Tx,
  fleet: string,
  subject: Pick<Wish, 'sort' | 'agentType'>,
): Promise<void> {
  const link = tx.isFromGit ? null : await findLink(tx.db, fleet);
  const wish = link?.wishes.find((each) => partOf(each) === partOf(subject));
  if (!link || !wish?.waitsFor) return;
  wish.waitsFor = null;
  await saveLink(tx.db, link);
}
