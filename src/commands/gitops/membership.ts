import type { Rule } from '../../domain/fleet/schema.js';
import { canonicalJson } from '../../domain/hash.js';
import { DEFAULT_TIMEOUT } from '../../domain/proposal/request.js';
import { readSubjects } from '../../store/agents.js';
import { Fleets } from '../../store/entities/fleets.js';
import { readRules } from '../../store/fleets.js';
import { updateAll } from '../../store/sql.js';
import { proposeOrCarryOut } from '../proposals/propose.js';
import { takeSnapshot } from '../proposals/snapshot.js';
import { setRules } from '../rules.js';
import type { Tx } from '../transaction.js';
import { about, type FleetWork } from './work.js';

export function hasOtherRules({ declared }: FleetWork, stored: Rule[] | undefined): boolean {
  return canonicalJson(declared.rules) !== canonicalJson(stored ?? []);
}

export function newlyListed({ declared, link }: FleetWork): string[] {
  const known = new Set(link?.members);
  return declared.members.filter((id) => !known.has(id));
}

/**
 * Rules that a revision is about to replace must not count against the new rules of another fleet,
 * or no commit could move a rule. They are set aside, each fleet's until its turn. Returns them.
 */
export async function setAsideOldRules(tx: Tx, works: FleetWork[]): Promise<Map<string, Rule[]>> {
  const stored = new Map((await readRules(tx.db)).map(({ name, rules }) => [name, rules]));
  const old = new Map<string, Rule[]>();
  for (const work of works) {
    const { name } = work.declared;
    if (!hasOtherRules(work, stored.get(name))) continue;
    old.set(name, stored.get(name) ?? []);
    await writeRules(tx, name, []);
  }
  return old;
}

function writeRules(tx: Tx, name: string, rules: Rule[]): Promise<void> {
  return updateAll(tx.db, Fleets, [{ name, rules }], { where: ['name'], set: ['rules'] });
}

/** A proposal, which awaits neither a reviewer nor an agent, and so completes here. */
export async function applyRules(tx: Tx, work: FleetWork, old: Rule[]): Promise<void> {
  const { name: fleet, rules, configPolicy } = work.declared;
  await writeRules(tx, fleet, old);
  const { matched } = await about(work, 'rules', () =>
    setRules(tx, { fleet, rules, configPolicy }),
  );
  const named = work.outcome.membership?.joining ?? [];
  work.outcome.membership = matched && { ...matched, joining: [...named, ...matched.joining] };
}

/** Likewise. It comes before all rules, which could take the same agents. */
export async function addListedMembers(tx: Tx, work: FleetWork): Promise<void> {
  const { name: fleet, configPolicy } = work.declared;
  const ids = newlyListed(work);
  if (ids.length === 0) return;
  const listed = await readSubjects(tx.db, [], { ids });
  const members = new Set(listed.filter((agent) => agent.fleet === fleet).map(({ id }) => id));
  const agents = ids.filter((id) => !members.has(id));
  if (agents.length === 0) return;

  const request = { operation: 'add', fleet, agents, configPolicy } as const;
  await about(work, 'members', async () =>
    proposeOrCarryOut(tx, await takeSnapshot(tx, { ...request, timeout: DEFAULT_TIMEOUT })),
  );
  const joining = listed.filter(({ id }) => !members.has(id));
  work.outcome.membership = { joining, ownedElsewhere: [], excluded: [], gaining: [] };
}
