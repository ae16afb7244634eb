import { distinct } from '../domain/collections.js';
import { assertCoherent, flagTag, specOf } from '../domain/flag/schema.js';
import type { Flag, FlagSpec, Variant } from '../domain/flag/schema.js';
import { nameSchema } from '../domain/names.js';
import { assertUnchanged } from '../domain/patch.js';
import { parseInput } from '../domain/validation.js';
import type { Checker } from '../offload/inspector.js';
import { flappingMembers, updateAgents } from '../store/agents.js';
import { Flags } from '../store/entities/fleets.js';
import { getFlag } from '../store/flags.js';
import { getFleet, lockFleet } from '../store/fleets.js';
import { lockMembership } from '../store/locks.js';
import { insertAll } from '../store/batches.js';
import { nextNumber } from '../store/sql.js';
import { checkedAgain, versionOfFleet } from './deliverable.js';
import { assertGitLetsPut, assertNotInGit } from './gitops/guard.js';
import { passReview } from './proposals/gate.js';
import { flagMotion } from './proposals/motions.js';
import { withdrawFromClaims } from './proposals/withdrawals.js';
import { reroute } from './routing.js';
import type { Scope, Tx } from './transaction.js';

interface FlagKey {
  fleet: string;
  name: string;
}

function flagScope({ fleet, name }: FlagKey): Scope {
  return { subject: `flag/${fleet}/${name}`, fleets: [fleet] };
}

async function authorize(tx: Tx, key: FlagKey): Promise<void> {
  tx.authorize('operate', await getFleet(tx.db, key.fleet), flagScope(key));
}

/** Makes every check that storing the flag would make. Coverage is none: the gate sees to that. */
export async function draftFlag(
  tx: Tx,
  change: FlagKey & FlagSpec,
  inspector: Checker,
): Promise<Flag> {
  const { fleet, name, enabled } = change;
  await authorize(tx, change);
  parseInput(nameSchema, name, "The flag's name");

  const types = new Map<string, string>();
  for (const id of distinct(change.variants.map(({ version }) => version))) {
    const version = await versionOfFleet(tx, { fleet, version: id });
    // Switching a flag off is the way back, which no fault in a version may block.
    if (enabled) await checkedAgain(tx, version, inspector);
    types.set(id, version.agentType);
  }
  const attempt = await nextNumber(tx.db, 'attempts');
  const variants = change.variants.map((spec) => ({
    ...spec,
    agentType: types.get(spec.version) ?? '',
    attempt,
  }));
  assertCoherent(variants);
  return { ...specOf(change), fleet, name, variants, updatedBy: tx.actor.name, updatedAt: tx.now };
}

/** Stores what `draftFlag` has authorized and checked. */
export async function putFlag(
  tx: Tx,
  draft: Flag,
  ifMatch?: string,
): Promise<{ flag: Flag; isNew: boolean }> {
  const { fleet, name } = draft;
  if (draft.enabled) await lockMembership(tx.db, 'exclusive');
  const { approval } = await lockFleet(tx.db, fleet);
  const before = await tx.db.findOneBy(Flags, { fleet, name });
  await assertGitLetsPut(tx, before, draft);
  assertUnchanged(ifMatch, before && flagTag(before));
  await passReview(tx, approval.deploy && draft.enabled, () => flagMotion(tx.db, before, draft));

  const flag = { ...draft, variants: draft.variants.map((each) => continuing(each, before)) };
  await insertAll(tx.db, Flags, [flag], 'replace');
  if (flag.enabled) await reroute(tx, { fleet });
  await announce(tx, before ? 'update' : 'create', flag, { before, after: flag });
  return { flag, isNew: before === null };
}

/** A variant that goes on serving its version keeps its attempt, and so its failures stay held. */
function continuing(variant: Variant, before: Flag | null): Variant {
  const served = before?.enabled ? before.variants : [];
  const same = served.find(({ version }) => version === variant.version);
  return same ? { ...variant, attempt: same.attempt } : variant;
}

export async function enableFlag(tx: Tx, key: FlagKey, inspector: Checker): Promise<Flag> {
  await authorize(tx, key);
  const stored = await getFlag(tx.db, key.fleet, key.name);
  const draft = await draftFlag(tx, { ...key, ...specOf(stored), enabled: true }, inspector);
  return (await putFlag(tx, draft, flagTag(stored))).flag;
}

/** Needs only the fleet's lock, so that nothing slow stands in the way back. */
export async function disableFlag(tx: Tx, key: FlagKey): Promise<Flag> {
  const before = await lockFlag(tx, key);
  const flag = { ...before, enabled: false, updatedBy: tx.actor.name, updatedAt: tx.now };
  await insertAll(tx.db, Flags, [flag], 'replace');
  await announce(tx, 'update', key, { before, after: flag });
  return flag;
}

export async function deleteFlag(tx: Tx, key: FlagKey): Promise<void> {
  const before = await lockFlag(tx, key);
  await assertNotInGit(tx, key.fleet);
  await tx.db.delete(Flags, { fleet: key.fleet, name: key.name });
  await announce(tx, 'delete', key, { before, after: null });
}

async function lockFlag(tx: Tx, key: FlagKey): Promise<Flag> {
  await authorize(tx, key);
  await lockFleet(tx.db, key.fleet);
  return getFlag(tx.db, key.fleet, key.name);
}

async function announce(
  tx: Tx,
  verb: 'create' | 'update' | 'delete',
  key: FlagKey,
  { before, after }: Record<'before' | 'after', Flag | null>,
): Promise<void> {
  tx.touch('fleets', [key.fleet]);
  tx.audit(`flag.${verb}`, flagScope(key), {
    before: before ? specOf(before) : undefined,
    after: after ? specOf(after) : undefined,
  });
  if (before?.enabled || after?.enabled) await releaseFlapping(tx, key.fleet);
  if (before?.enabled && !after?.enabled) {
    const versions = before.variants.map(({ version }) => version);
    await withdrawFromClaims(tx, key.fleet, versions);
  }
}

/** Flags are what makes an agent flap, so a change to them may be the cure. */
async function releaseFlapping(tx: Tx, fleet: string): Promise<void> {
  const held = await flappingMembers(tx.db, fleet);
  if (held.length === 0) return;
  const retryAttempt = await nextNumber(tx.db, 'attempts');
  const retries = held.map(({ id }) => ({ id, retryAttempt }));
  tx.touch('agents', await updateAgents(tx.db, retries, ['retryAttempt']));
}
