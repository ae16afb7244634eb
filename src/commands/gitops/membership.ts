import { canonicalJson } from '../../domain/hash.js';
import { DEFAULT_TIMEOUT } from '../../domain/proposal/request.js';
import { readSubjects } from '../../store/agents.js';
import { readRules } from '../../store/fleets.js';
import { joinByRule, previewRulesTogether } from '../membership.js';
import { proposeOrCarryOut } from '../proposals/propose.js';
import { takeSnapshot } from '../proposals/snapshot.js';
import { setRules } from '../rules.js';
import type { Tx } from '../transaction.js';
import { about, forEachFleet, type FleetWork } from './work.js';

export async function withOtherRules(tx: Tx, works: FleetWork[]): Promise<FleetWork[]> {
  const stored = new Map((await readRules(tx.db)).map(({ name, rules }) => [name, rules]));
  return works.filter(
    ({ declared }) =>
      canonicalJson(declared.rules) !== canonicalJson(stored.get(declared.name) ?? []),
  );
}

export function newlyListed({ declared, link }: FleetWork): string[] {
  const known = new Set(link?.members);
  return declared.members.filter((id) => !known.has(id));
}

/** A proposal for each fleet, which awaits neither a reviewer nor an agent, and so completes here. */
export async function applyRules(tx: Tx, works: FleetWork[]): Promise<void> {
  const changing = await withOtherRules(tx, works);
  if (changing.length === 0) return;
  const previewOf = await previewRulesTogether(
    tx.db,
    changing.map(({ declared }) => declared),
  );
  await forEachFleet(changing, (work) =>
    about(work, 'rules', async () => {
      const { declared, outcome } = work;
      const { name: fleet, rules, configPolicy } = declared;
      const matched = previewOf(declared);
      await setRules(tx, { fleet, rules, configPolicy, matched });
      const listed = outcome.membership?.joining ?? [];
      outcome.membership = { ...matched, joining: [...listed, ...matched.joining] };
    }),
  );
  await joinByRule(tx);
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
