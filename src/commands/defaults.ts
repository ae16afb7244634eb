import { Defaults, PastDefaults, type DefaultRow } from '../store/entities/fleets.js';
import { liftPins } from '../store/pins.js';
import { insertAll } from '../store/batches.js';
import type { Tx } from './transaction.js';

/** Makes a version the default and lifts the pins. */
export async function setDefault(
  tx: Tx,
  served: Omit<DefaultRow, 'replacedVersion' | 'generation'>,
  direction: 'forward' | 'back',
): Promise<void> {
  const { fleet, agentType, version } = served;
  const before = await tx.db.findOneBy(Defaults, { fleet, agentType });
  // Deploying the default anew replaces nothing, and must not cost the way back.
  const replaces = direction === 'forward' && before?.version !== version;
  const replacedVersion = (replaces ? before?.version : before?.replacedVersion) ?? null;
  const generation = (before?.generation ?? 0) + (before?.version === version ? 0 : 1);

  await insertAll(tx.db, Defaults, [{ ...served, replacedVersion, generation }], 'replace');
  await insertAll(tx.db, PastDefaults, [{ version }], 'keep');
  tx.touch('fleets', [fleet]);
  // An undo must not reach the agents that the gate kept both versions from.
  tx.touch('agents', await liftPins(tx.db, served, { sparesGated: direction === 'back' }));
}
