import { isGroup } from '../../domain/access/owners.js';
import type { Finding } from '../../domain/config/finding.js';
import { digestOfDeclared, hasTapHeaders } from '../../domain/gitops/model.js';
import type { DeclaredFleet, GitLink } from '../../domain/gitops/model.js';
import type { Repository } from '../../domain/gitops/repository.js';
import { digestOf } from '../../domain/hash.js';
import type { Checker } from '../../offload/inspector.js';
import { Users } from '../../store/entities/access.js';
import { GitLinks } from '../../store/entities/gitops.js';
import { lockExistingFleets } from '../../store/fleets.js';
import { findLink, readLinks, saveLink } from '../../store/gitops.js';
import { lockMembership, lockUsers } from '../../store/locks.js';
import { fleetScope } from '../membership.js';
import type { Tx } from '../transaction.js';
import { applyContents, type Contents } from './contents.js';
import { applyWishes, isWaiting, retryWishes } from './delivery.js';
import { applyFlags } from './flags.js';
import { addListedMembers, applyRules, newlyListed, withOtherRules } from './membership.js';
import { applySettings, mayChangeTap } from './settings.js';
import { warningsOnFleets } from './warnings.js';
import { forEachFleet, RevisionRefused } from './work.js';
import type { FleetOutcome, FleetWork, Means } from './work.js';

export interface Applied {
  /** Of the fleets that it had to look at. */
  outcomes: FleetOutcome[];
  warnings: Finding[];
}

const EMPTY_CHECKOUT: Finding = {
  code: 'empty_checkout',
  message:
    'The folder has no files at all, which looks like an accident. Check the branch and the ' +
    'path. To take every fleet out of Git, leave some file in it, such as a README.',
};

/** Makes the fleets what the repository declares, by the API's commands, or throws `RevisionRefused`. */
export async function applyRepository(
  tx: Tx,
  repository: Repository,
  { revision, ...given }: Means & { revision: string },
): Promise<Applied> {
  if (repository.errors.length > 0) throw new RevisionRefused(repository.errors);
  const means = { ...given, checker: knowing(repository, given.checker) };
  const links = await readLinks(tx.db);
  const names = new Set(repository.fleets.map(({ name }) => name));
  const gone = [...links.values()].filter(({ fleet, orphaned }) => !orphaned && !names.has(fleet));
  if (repository.isEmpty && gone.length > 0) throw new RevisionRefused([EMPTY_CHECKOUT]);

  const users = new Set((await tx.db.find(Users, { select: { name: true } })).map(nameOf));
  const all = repository.fleets.map((fleet) => workOn(fleet, links.get(fleet.name), users));
  const changed: FleetWork[] = [];
  const waiting: FleetWork[] = [];
  for (const work of all) {
    if (await needsApplying(tx, work)) changed.push(work);
    else if (work.link && isWaiting(work.link)) waiting.push(work);
  }
  await lockFor(tx, changed, [...waiting.map(({ outcome }) => outcome), ...gone.map(orphanOf)]);

  await applyChanged(tx, changed, { ...means, revision });
  for (const { outcome } of waiting) {
    outcome.moves = await retryWishes(tx, outcome.name, means.checker);
  }
  for (const link of gone) await orphan(tx, link, revision);
  return {
    outcomes: [...[...changed, ...waiting].map(({ outcome }) => outcome), ...gone.map(orphanOf)],
    warnings: [...repository.warnings, ...(await warningsOnFleets(tx, repository.fleets, users))],
  };
}

const nameOf = ({ name }: { name: string }): string => name;

/** Every text was checked when the repository was read, and none need be again under the locks. */
function knowing({ checks }: Repository, checker: Checker): Checker {
  return {
    limits: checker.limits,
    check: async (draft) => checks.get(digestOf(draft)) ?? checker.check(draft),
    checkBundle: async (draft) => checks.get(digestOf(draft)) ?? checker.checkBundle(draft),
  };
}

/** An owner who is no user is left out, or one person's leaving would stop every sync. */
function workOn(fleet: DeclaredFleet, link: GitLink | undefined, users: Set<string>): FleetWork {
  const { name, owners, place } = fleet;
  return {
    declared: { ...fleet, owners: owners.filter((owner) => isGroup(owner) || users.has(owner)) },
    link,
    outcome: { name, file: place.file, action: 'update', saved: [], moves: [], cautions: [] },
  };
}

async function needsApplying(tx: Tx, { declared, link }: FleetWork): Promise<boolean> {
  if (!link || link.orphaned || link.digest !== digestOfDeclared(declared)) return true;
  return link.tapWaits && (await mayChangeTap(tx, link.fleet));
}

function orphanOf({ fleet: name, file }: GitLink): FleetOutcome {
  return { name, file, action: 'orphan', saved: [], moves: [], cautions: [] };
}

/** All at once and in the order of `LOCKS`. A sync that has nothing to do takes none. */
async function lockFor(tx: Tx, changed: FleetWork[], others: FleetOutcome[]): Promise<void> {
  if (changed.length > 0) {
    const mayMoveAgents = (work: FleetWork): boolean =>
      !work.link || newlyListed(work).length + Object.keys(work.declared.flags).length > 0;
    if (changed.some(mayMoveAgents) || (await withOtherRules(tx, changed)).length > 0) {
      await lockMembership(tx.db, 'exclusive');
    }
    await lockUsers(tx.db);
  }
  await lockExistingFleets(
    tx.db,
    [...changed.map(({ outcome }) => outcome), ...others].map(nameOf),
  );
  // Meanwhile, a person may have overruled a wish, or deleted an orphan.
  for (const work of changed) work.link &&= (await findLink(tx.db, work.link.fleet)) ?? undefined;
}

/** Members join before a default is delivered, so that it reaches them by a rollout. */
async function applyChanged(
  tx: Tx,
  works: FleetWork[],
  means: Means & { revision: string },
): Promise<void> {
  if (works.length === 0) return;
  const prepared = new Map<FleetWork, { contents: Contents; flags: GitLink['flags'] }>();
  await forEachFleet(works, async (work) => {
    await applySettings(tx, work, means);
    const contents = await applyContents(tx, work, means);
    prepared.set(work, { contents, flags: await applyFlags(tx, work, contents, means) });
  });

  await forEachFleet(works, (work) => addListedMembers(tx, work));
  await applyRules(tx, works);

  await forEachFleet(prepared, async ([work, { contents, flags }]) => {
    const wishes = await applyWishes(tx, work, contents, means.checker);
    await linkToGit(tx, work, { revision: means.revision, wishes, flags });
  });
}

async function linkToGit(
  tx: Tx,
  { declared, link, outcome, tapWaits = false }: FleetWork,
  marks: Pick<GitLink, 'revision' | 'wishes' | 'flags'>,
): Promise<void> {
  const { name: fleet, file } = outcome;
  await saveLink(tx.db, {
    ...marks,
    fleet,
    file,
    orphaned: false,
    digest: digestOfDeclared(declared),
    members: declared.members,
    hasTapHeaders: hasTapHeaders(declared),
    tapWaits,
  });
  if (outcome.action !== 'adopt' && !link?.orphaned) return;
  outcome.action = 'adopt';
  tx.audit('fleet.adopt', fleetScope(fleet), { after: { file, revision: marks.revision } });
}

async function orphan(tx: Tx, link: GitLink, revision: string): Promise<void> {
  await tx.db.update(GitLinks, { fleet: link.fleet }, { revision, orphaned: true });
  tx.audit('fleet.orphan', fleetScope(link.fleet), { before: { file: link.file } });
}
