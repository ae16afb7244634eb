import { distinct } from '../domain/collections.js';
import { compileSelection, flagKeys } from '../domain/flag/selection.js';
import { readSubjects, updateAgents } from '../store/agents.js';
import { Flags } from '../store/entities/fleets.js';
import type { Tx } from './transaction.js';

/**
 * Records which flag variants select each of these agents. Whatever changes a flag, or what a
 * selector sees of a member, calls this under the membership lock. The keys of a flag that is
 * not enabled may linger, since `resolve` passes over them.
 */
export async function reroute(
  tx: Tx,
  agents: { fleet: string } | { ids: string[] },
): Promise<void> {
  const ofFleet = 'fleet' in agents ? { fleet: agents.fleet } : {};
  const flags = await tx.db.findBy(Flags, { ...ofFleet, enabled: true });
  if (flags.length === 0) return;

  const subjects = await readSubjects(tx.db, flagKeys(flags), agents);
  const selections = new Map(
    distinct(subjects.map(({ fleet }) => fleet)).map((fleet) => [
      fleet,
      compileSelection(flags.filter((flag) => flag.fleet === fleet)),
    ]),
  );
  const changes = subjects.flatMap((agent) => {
    const variants = selections.get(agent.fleet ?? '')?.(agent) ?? [];
    return variants.join() === agent.variants.join() ? [] : { id: agent.id, variants };
  });
  tx.touch('agents', await updateAgents(tx.db, changes, ['variants']));
}
