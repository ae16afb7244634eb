import { after, later, toMillis } from '../../domain/duration.js';
import { judgeWave, totalsOf, undecided, type Tallies } from '../../domain/rollout/judge-wave.js';
import { currentWave, type Rollout, type Wave } from '../../domain/rollout/model.js';
import { waveKeys } from '../../domain/rollout/policy.js';
import type { Screen } from '../../domain/rollout/screening.js';
import { selectWave } from '../../domain/rollout/selection.js';
import type { Standing, Step } from '../../domain/rollout/standing.js';
import { counted } from '../../domain/text.js';
import { describeImpact } from '../../domain/upgrade/impact.js';
import { readMembers, type RolloutMember } from '../../store/members.js';
import { readSpan } from '../../store/spans.js';
import { readTallies } from '../../store/targets.js';
import type { Tx } from '../transaction.js';
import { admitWaiting, enlist } from './admission.js';
import { notify } from './news.js';
import { review, waitsForWindow } from './review.js';
import { screen } from './screening.js';
import { runStep, type StepContext } from './step.js';
import { announce, pause } from './transitions.js';

const LOOK_FOR_MEMBERS_MS = 2000;

/** Chooses the next wave's agents and admits them, or says what the wave still waits for. */
export function openWave(tx: Tx, step: Step): Promise<Standing> {
  return runStep(tx, step, 'open_wave', async (context) => {
    if (!(await isSettled(context))) return;
    const { rollout } = context;
    const wave = currentWave(rollout);
    const members = await readMembers(tx.db, rollout, waveKeys([wave.spec]));
    const taken = members.filter((member) => member.taken);
    const others = members.filter((member) => !member.taken);
    const screening = await screen(tx.db, rollout, others);
    const waiting = others.filter((member) => !screening.skipOf(member));
    if (waitsForReconnects(context, waiting)) return;

    const selection = selectWave(wave.spec, waiting, taken);
    const hasEffect = selection.kind !== 'nobody' || precedesSpread(rollout, others, screening);
    if (hasEffect && wave.needsApproval && !wave.approvedBy) {
      return askForApproval(context, wave, reachOfApproval(rollout, selection, others, screening));
    }
    if (selection.kind === 'nobody') return drop(context, wave, screening);
    if (waitsForWindow(context, `Wave ${wave.number}`)) return;
    if (selection.kind === 'offline') return awaitMembers(context, wave, selection.members);
    // Listed from the first wave on. A later wave still takes one whose build or flag has changed.
    if (taken.length === 0) await enlist(context, wave, skipsOf(others, screening));
    await start(context, wave, selection.agents);
  });
}

/** Tallies the running wave, and passes it once every agent has a verdict and one succeeded. */
export function watchWave(tx: Tx, step: Step): Promise<Standing> {
  return runStep(tx, step, 'watch_wave', async (context) => {
    const tallies = await review(context);
    if (tallies) await conclude(context, tallies);
  });
}

/** While a rollout waits for a person, the agents that it has admitted stay under watch. */
export function watchAdmitted(tx: Tx, step: Step): Promise<Standing> {
  return runStep(tx, step, 'held', async (context) => {
    await review(context);
  });
}

/** Whether all admitted agents have a verdict that lets the rollout spread. */
export async function isSettled(context: StepContext): Promise<boolean> {
  const tallies = await review(context);
  if (!tallies) return false;
  const open = undecided(totalsOf(tallies));
  if (open > 0) context.rollout.reason = `Waiting for ${counted(open, 'agent')} of earlier waves.`;
  return open === 0;
}

async function conclude({ tx, rollout, holdup }: StepContext, tallies: Tallies): Promise<void> {
  const wave = currentWave(rollout);
  const verdict = judgeWave(wave, tallies);
  rollout.reason = holdup ? `${verdict.reason} ${holdup}` : verdict.reason;
  if (verdict.kind === 'unproven') {
    pause(rollout, 'no_evidence', verdict.reason);
    announce(tx, 'paused', rollout);
    await notify(tx, 'paused', rollout);
  } else if (verdict.kind === 'pass') {
    wave.state = 'passed';
    announce(tx, 'wave_passed', rollout);
    advance(rollout);
  }
}

async function start(context: StepContext, wave: Wave, agents: RolloutMember[]): Promise<void> {
  const { tx, rollout } = context;
  wave.state = 'running';
  wave.waived = false;
  rollout.reason = `Wave ${wave.number} started with ${counted(agents.length, 'agent')}.`;
  await enlist(context, wave, agents);
  await admitWaiting(context, await readTallies(tx.db, rollout.id));
  announce(tx, 'wave_started', rollout);
}

/** After the last wave, promotion reaches the agents that no wave could admit. */
function precedesSpread(rollout: Rollout, others: RolloutMember[], screening: Screen): boolean {
  if (rollout.wave < rollout.waves.length) return false;
  return others.some((member) => screening.isReachedInTheEnd(member));
}

/** Those that a flag routes, the gate withholds, or an upgrade leaves out. */
function skipsOf(members: RolloutMember[], screening: Screen): { id: string; skipped: string }[] {
  return members.flatMap((member) => {
    const skip = screening.skipOf(member);
    const isListed = skip && skip.code !== 'ineligible' && skip.code !== 'unverifiable';
    return isListed ? { id: member.id, skipped: skip.reason } : [];
  });
}

function drop({ tx, rollout }: StepContext, wave: Wave, { isMoot }: Screen): void {
  const isLast = wave.number === rollout.waves.length;
  const lacksEvidence = !isMoot && !rollout.waves.some(({ state }) => state === 'passed');
  if (isLast && !wave.waived && lacksEvidence) {
    // Dropping every wave would promote without evidence. This one runs empty, and so pauses.
    wave.state = 'running';
    return;
  }
  wave.state = 'dropped';
  rollout.reason = `Wave ${wave.number} selects no member, and is dropped.`;
  announce(tx, 'wave_dropped', rollout);
  const next = advance(rollout);
  if (next && wave.needsApproval && wave.approvedBy === null) next.needsApproval = true;
}

/** Nobody is asked again between the last wave and promotion, which reaches all the others. */
function reachOfApproval(
  rollout: Rollout,
  selection: ReturnType<typeof selectWave>,
  others: RolloutMember[],
  screening: Screen,
): number {
  if (rollout.wave === rollout.waves.length) {
    return others.filter((member) => screening.isReachedInTheEnd(member)).length;
  }
  if (selection.kind === 'nobody') return 0;
  return selection.kind === 'offline' ? selection.members : selection.agents.length;
}

async function askForApproval(context: StepContext, wave: Wave, agents: number): Promise<void> {
  const { tx, rollout } = context;
  wave.state = 'waiting_approval';
  rollout.state = 'waiting_approval';
  rollout.reason = `Wave ${wave.number} waits for approval.`;
  if (rollout.upgrade) {
    // Configs and changelogs may have changed since the start.
    const span = await readSpan(tx.db, { ...rollout.upgrade.range, fleet: rollout.fleet });
    rollout.upgrade.impact = describeImpact(span);
  }
  announce(tx, 'waiting_approval', rollout, { impact: rollout.upgrade?.impact });
  await notify(tx, 'waiting_approval', rollout, agents);
}

/**
 * After a gateway's restart its agents return one by one. Waves cut to the first few would be over
 * at once, and promotion would then reach all the others in one go.
 */
function waitsForReconnects(context: StepContext, waiting: RolloutMember[]): boolean {
  const { rollout } = context;
  const cutOffs = waiting.flatMap(({ cutOffAt }) =>
    cutOffAt !== null && cutOffAt > rollout.createdAt ? cutOffAt : [],
  );
  if (cutOffs.length === 0) return false;
  const whom = `${counted(cutOffs.length, 'agent')} to reconnect after a gateway's outage`;
  return waitsOutGrace(context, cutOffs.reduce(later), whom);
}

/** Past the grace the wave runs without agents, and is judged like any other. */
function awaitMembers(context: StepContext, wave: Wave, members: number): void {
  wave.unattendedSince ??= context.tx.now.toISOString();
  const since = new Date(wave.unattendedSince);
  if (!wave.waived && waitsOutGrace(context, since, counted(members, 'offline member'))) return;
  wave.state = 'running';
}

/** While the grace that began at `since` lasts, says so as the rollout's reason. */
function waitsOutGrace(context: StepContext, since: Date, whom: string): boolean {
  const { rollout, vantage } = context;
  const { offlineGrace } = rollout.policy;
  const deadline = after(later(since, vantage.recoveredAt), toMillis(offlineGrace));
  const leftMs = deadline.getTime() - vantage.witnessedUntil.getTime();
  if (leftMs <= 0) return false;
  rollout.reason = `Wave ${rollout.wave} waits up to ${offlineGrace} for ${whom}.`;
  context.recheckIn(Math.min(leftMs, LOOK_FOR_MEMBERS_MS));
  return true;
}

/** Moves to the next wave and returns it. After the last there is none, and promotion follows. */
function advance(rollout: Rollout): Wave | undefined {
  const next = rollout.waves[rollout.wave];
  if (next) rollout.wave = next.number;
  return next;
}
