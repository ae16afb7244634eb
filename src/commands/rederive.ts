import { IsNull, LessThan } from 'typeorm';
import { listComponents } from '../domain/build/components.js';
import { twinsIn } from '../domain/build/twins.js';
import { REDERIVE_WORKFLOW, RULES_VERSION } from '../domain/config/rules.js';
import { Builds } from '../store/entities/agents.js';
import { Versions, type VersionRow } from '../store/entities/fleets.js';
import { readRules } from '../store/fleets.js';
import { updateAll } from '../store/batches.js';
import type { Derivation } from './checks.js';
import type { Tx } from './transaction.js';

const BUILDS_PER_PASS = 200;

/** Starts the workflow that derives again what older rules derived, if anything is left of that. */
export async function requestRederivation(tx: Tx): Promise<void> {
  const isDue =
    (await tx.db.existsBy(Versions, { rulesVersion: LessThan(RULES_VERSION) })) ||
    (await tx.db.existsBy(Builds, { twins: IsNull() }));
  if (!isDue) return;
  tx.startWorkflow({
    workflowId: `rederive/${RULES_VERSION}`,
    name: REDERIVE_WORKFLOW,
    payload: {},
    summary: `Derive build requirements again, by rules version ${RULES_VERSION}`,
  });
}

/** Leaves what newer rules wrote, since a worker of the next release may run beside this one. */
export async function storeDerivation(
  tx: Tx,
  { id, fleet, requirements, tapPoints }: VersionRow,
  derived: Derivation,
): Promise<void> {
  // Tap points are part of what agents get, which no upgrade may change under a fleet or a rollout.
  const derivation = { ...derived, tapPoints: tapPoints ?? derived.tapPoints };
  const stale = { id, rulesVersion: LessThan(derivation.rulesVersion) };
  const { affected } = await tx.db.update(Versions, stale, derivation);
  if (!affected) return;
  tx.touch('fleets', [fleet]);

  const before = { state: requirements.state, components: requirements.components };
  const after = {
    state: derivation.requirements.state,
    components: derivation.requirements.components,
  };
  if (JSON.stringify(before) === JSON.stringify(after)) return;
  tx.audit('version.rederive', { subject: `version/${id}`, fleets: [fleet] }, { before, after });
}

/** For builds that were stored before renames were learned from them. Returns how many it read. */
export async function findTwins(tx: Tx): Promise<number> {
  const builds = await tx.db.find(Builds, { where: { twins: IsNull() }, take: BUILDS_PER_PASS });
  const searched = builds.map(({ id, components }) => ({
    id,
    twins: twinsIn(listComponents(components)),
  }));
  await updateAll(tx.db, Builds, searched, { where: ['id'], set: ['twins'] });
  if (searched.some(({ twins }) => twins.length > 0)) await announceTwins(tx);
  return builds.length;
}

/** A rename can open the gate in any fleet. */
export async function announceTwins(tx: Tx): Promise<void> {
  const fleets = await readRules(tx.db);
  tx.touch(
    'fleets',
    fleets.map(({ name }) => name),
  );
}
