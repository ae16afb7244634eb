import { DEFAULT_AGENT_TYPE } from '../../domain/agent/types.js';
import { partOf, type GitLink, type Wish } from '../../domain/gitops/model.js';
import { canonicalJson } from '../../domain/hash.js';
import type { Checker } from '../../offload/inspector.js';
import { Defaults } from '../../store/entities/fleets.js';
import { findLink, saveLink } from '../../store/gitops.js';
import type { Tx } from '../transaction.js';
import type { Contents } from './contents.js';
import { actOn, asksFor, withdraw, type Move } from './wishes.js';
import { about, type FleetWork } from './work.js';

/** Acts on each default, and on the collector's version, if Git's value for it has changed. */
export async function applyWishes(
  tx: Tx,
  work: FleetWork,
  contents: Contents,
  checker: Checker,
): Promise<Wish[]> {
  const { declared, link, outcome } = work;
  const wishes: Wish[] = [];
  for (const wanted of wishesOf(work, contents)) {
    const earlier = link?.wishes.find((wish) => partOf(wish) === partOf(wanted));
    const isSame = earlier !== undefined && (await asksFor(tx, wanted, earlier.version));
    if (isSame && earlier.waitsFor === null) {
      wishes.push(earlier);
      continue;
    }
    const kind = isSame ? 'retry' : occasionOf(work);
    const occasion = { fleet: declared.name, checker, kind } as const;
    const move = await about(work, partOf(wanted), () => actOn(tx, wanted, occasion));
    if (move) outcome.moves.push(move);
    const waitsFor = move?.reason ?? null;
    wishes.push(await asRemembered(tx, declared.name, { ...wanted, waitsFor }));
  }
  if (occasionOf(work) === 'changed') await withdrawDropped(tx, work, wishes);
  return wishes;
}

async function withdrawDropped(tx: Tx, { link, outcome }: FleetWork, kept: Wish[]): Promise<void> {
  const parts = kept.map(partOf);
  const dropped = link?.wishes.filter((wish) => !parts.includes(partOf(wish))) ?? [];
  for (const wish of dropped) {
    const move = await withdraw(tx, outcome.name, wish);
    if (move) outcome.moves.push(move);
  }
}

function occasionOf({ link }: FleetWork): 'first' | 'changed' {
  return link?.orphaned === false ? 'changed' : 'first';
}

function wishesOf({ declared }: FleetWork, contents: Contents): Wish[] {
  const wishes = Object.entries(declared.defaults).map(([agentType, name]): Wish => {
    return { sort: 'config', agentType, version: contents(name).id, waitsFor: null };
  });
  const { version } = declared.collector;
  if (version === null) return wishes;
  return [...wishes, { sort: 'collector', agentType: DEFAULT_AGENT_TYPE, version, waitsFor: null }];
}

/** If the default has this content under another version, that is the one which Git names. */
async function asRemembered(tx: Tx, fleet: string, wish: Wish): Promise<Wish> {
  if (wish.sort === 'collector') return wish;
  const served = await tx.db.findOneBy(Defaults, { fleet, agentType: wish.agentType });
  const isAlike = served && (await asksFor(tx, wish, served.version));
  return isAlike ? { ...wish, version: served.version } : wish;
}

export function isWaiting({ orphaned, wishes }: GitLink): boolean {
  return !orphaned && wishes.some(({ waitsFor }) => waitsFor !== null);
}

/** For a fleet whose file has not changed. The caller holds its lock. */
export async function retryWishes(tx: Tx, fleet: string, checker: Checker): Promise<Move[]> {
  // A person may have overruled one until the lock was ours.
  const link = await findLink(tx.db, fleet);
  if (!link) return [];
  const moves: Move[] = [];
  const wishes: Wish[] = [];
  for (const wish of link.wishes) {
    const occasion = { fleet, checker, kind: 'retry' } as const;
    const move = wish.waitsFor === null ? undefined : await actOn(tx, wish, occasion);
    if (move) moves.push(move);
    wishes.push({ ...wish, waitsFor: move?.reason ?? null });
  }
  if (canonicalJson(wishes) !== canonicalJson(link.wishes)) {
    await saveLink(tx.db, { ...link, wishes });
  }
  return moves;
}
