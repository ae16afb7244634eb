import { contentFor, resolve } from '../../domain/offer/resolve.js';
import { reportedRelease } from '../../domain/release/version.js';
import { freeSlots, type Tallies } from '../../domain/rollout/judge-wave.js';
import { currentWave, soakMsOf, type Wave } from '../../domain/rollout/model.js';
import type { Screen, Screening } from '../../domain/rollout/screening.js';
import { isUpgrade } from '../../domain/upgrade/model.js';
import { Targets, type TargetRow } from '../../store/entities/rollouts.js';
import { readEntrants, type Entrant } from '../../store/evidence.js';
import { type RolloutMember } from '../../store/members.js';
import { readHeld } from '../../store/holds.js';
import { insertAll } from '../../store/batches.js';
import { nextNumber } from '../../store/sql.js';
import { saveAdmissions } from '../../store/targets.js';
import { admitHosts } from '../upgrades/admission.js';
import { turnAway } from './refusals.js';
import { screenForConfig } from './screening.js';
import type { StepContext } from './step.js';

interface Enlisted extends Partial<Pick<RolloutMember, 'listedIn' | 'reportedVersion'>> {
  id: string;
  skipped?: string;
}

/** Records agents as a wave's. They are offered nothing until `admitWaiting` admits them. */
export async function enlist(
  { tx, rollout }: StepContext,
  wave: Wave,
  agents: Enlisted[],
): Promise<void> {
  const held = await readHeld(tx.db, rollout.id);
  const targets = agents.map(({ id, skipped, listedIn, reportedVersion = null }): TargetRow => ({
    rolloutId: rollout.id,
    agentId: id,
    // One that stays skipped stays in the wave that first passed it over.
    wave: (skipped ? listedIn : null) ?? wave.number,
    state: skipped ? 'skipped' : 'pending',
    error: skipped ?? null,
    rollbackError: null,
    accepted: false,
    leftWith: null,
    installer: null,
    holds: null,
    pinBefore: null,
    attempt: null,
    hash: null,
    // A collector can be upgraded by hand before its turn, and must still have a way back.
    fallbackVersion: (rollout.upgrade && reportedRelease(reportedVersion)) ?? null,
    fallbackHash: null,
    baselineHealthy: null,
    soakMs: soakMsOf(rollout, wave),
    since: tx.now,
    ...held.get(id),
  }));
  await insertAll(tx.db, Targets, targets, 'replace');
}

/** At promotion, lists the collectors that no wave has taken. `late` is why, if nothing else is. */
export function listLeftOut(
  context: StepContext,
  members: RolloutMember[],
  screening: Screen,
  late: string,
): Promise<void> {
  const { rollout } = context;
  const lastRun = rollout.waves.findLast((wave) => wave.state === 'passed');
  const skipped = members
    .filter((member) => !member.taken && member.kind === 'collector')
    .map((member) => ({
      id: member.id,
      listedIn: member.listedIn,
      skipped: screening.skipOf(member)?.reason ?? late,
    }));
  return enlist(context, lastRun ?? currentWave(rollout), skipped);
}

/** Admits as many waiting agents as `maxConcurrent` allows. Returns whether there were any. */
export async function admitWaiting(context: StepContext, tallies: Tallies): Promise<boolean> {
  const { tx, rollout } = context;
  let admitted = false;
  for (const [wave, { counts }] of tallies) {
    const slots = freeSlots(counts, rollout.policy);
    if (slots === 0) continue;
    const entrants = await readEntrants(tx.db, rollout.id, wave, slots);
    if (entrants.length === 0) continue;
    if (isUpgrade(rollout)) {
      if (await admitHosts(tx, rollout, entrants)) admitted = true;
      continue;
    }
    const screening = await screenForConfig(tx.db, rollout, entrants);
    const fit = await turnAway(tx, rollout, entrants, (entrant) => screening.skipOf(entrant));
    if (fit.length > 0) await admit(context, fit, screening);
    admitted = true;
  }
  return admitted;
}

async function admit(
  { tx, rollout }: StepContext,
  entrants: Entrant[],
  screening: Screening,
): Promise<void> {
  const { plan, known } = screening;
  const attempt = await nextNumber(tx.db, 'attempts');
  const admissions = entrants.map((agent) => ({
    ...agent.target,
    // On a retry, the way back is still the one recorded at its first admission.
    ...(agent.target.attempt === null && baselineOf(agent, screening)),
    rolloutId: rollout.id,
    state: 'applying' as const,
    error: null,
    attempt,
    hash: contentFor(agent, plan, rollout.version, known)?.hash ?? null,
    since: tx.now,
  }));
  await saveAdmissions(tx.db, admissions);
  const ids = admissions.map(({ agentId }) => agentId);
  tx.touch('agents', ids);
}

type Baseline = Pick<TargetRow, 'fallbackVersion' | 'fallbackHash' | 'baselineHealthy'>;

/** What it is offered now, else its last good version, else its local config. One that is held has its own. */
function baselineOf(agent: Entrant, { plan, known }: Screening): Baseline {
  if (agent.target.holds !== null) return { ...agent.target, baselineHealthy: agent.healthy };
  const resolution = resolve(agent, plan, known);
  const fallback =
    resolution.kind === 'offer'
      ? resolution.content
      : (contentFor(agent, plan, agent.goodVersion, known) ?? contentFor(agent, plan, null, known));
  return {
    fallbackVersion: fallback?.version ?? null,
    fallbackHash: fallback?.hash ?? null,
    baselineHealthy: agent.healthy,
  };
}
