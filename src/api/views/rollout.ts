import { z } from 'zod';
import { FORWARD_STATES, soakMsOf, type TargetCounts } from '../../domain/rollout/model.js';
import type { RolloutPlan } from '../../commands/rollouts/start.js';
import { coverageSchema } from '../../domain/build/coverage.js';
import { reachSchema } from '../../domain/offer/reach.js';
import { countsOf, totalsOf } from '../../domain/rollout/judge-wave.js';
import {
  rolloutSortSchema,
  rolloutStateSchema,
  targetStateSchema,
} from '../../domain/rollout/model.js';
import { waveStateSchema, type Rollout, type Wave } from '../../domain/rollout/model.js';
import { policySchema, waveSpecSchema } from '../../domain/rollout/policy.js';
import { rolloutWorkflowId } from '../../domain/rollout/standing.js';
import { clip, counted } from '../../domain/text.js';
import type { Settings } from '../../server/settings.js';
import type { Db } from '../../store/database.js';
import { readFailures, readSoakLeft, readTallies, type FailureGroup } from '../../store/targets.js';
import { plannedWavesSchema, timeOf, timeSchema } from '../schemas.js';
import { upgradeOf, upgradeSchema } from './upgrade.js';
import { workflowUrlOf } from './workflow.js';

const countsSchema = z.record(targetStateSchema, z.number()).meta({ id: 'TargetCounts' });

const waveSchema = z.object({
  number: z.number(),
  state: waveStateSchema,
  spec: waveSpecSchema,
  approval: z.boolean().describe('Its own, or one handed on by a dropped wave.'),
  approvedBy: z.string().nullable(),
  counts: countsSchema,
  soakMs: z.number().describe('How long each of its agents has to stay healthy.'),
  soakLeftMs: z
    .number()
    .nullable()
    .describe('For the last of those that soak now, if all goes well.'),
});

export const rolloutSchema = z
  .object({
    id: z.string(),
    fleet: z.string(),
    agentType: z.string(),
    sort: rolloutSortSchema,
    version: z.string().nullable().describe('Null in a rollout of a collector version.'),
    fromVersion: z.string().nullable().describe('The default when it started.'),
    collectorVersion: z.string().nullable().describe('Null in a rollout of a config.'),
    upgrade: z.union([upgradeSchema, z.null()]).describe('Likewise.'),
    state: rolloutStateSchema,
    reason: z.string().describe('Why it stands where it does.'),
    wave: z.number().describe('The wave that runs or is next, counted from 1.'),
    waves: z.array(waveSchema),
    counts: countsSchema,
    failures: z
      .array(z.object({ error: z.string(), count: z.number(), agents: z.array(z.string()) }))
      .describe('Grouped by error text, each with its first few agents.'),
    policy: policySchema,
    requester: z.string(),
    supersededBy: z
      .string()
      .nullable()
      .describe('The version whose deploy, or whose commit, ended it.'),
    replacedBy: z.string().nullable().describe('The rollout that such a commit started.'),
    workflowId: z.string(),
    workflowUrl: z.string().nullable(),
    createdAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: 'Rollout' });

export type RolloutView = z.infer<typeof rolloutSchema>;

export async function rolloutOf(
  db: Db,
  rollout: Rollout,
  settings: Settings,
): Promise<RolloutView> {
  const { id, upgrade } = rollout;
  const failures = await readFailures(db, id);
  const tallies = await readTallies(db, id);
  const isSoaking = FORWARD_STATES.includes(rollout.state) && totalsOf(tallies).soaking > 0;
  const soakLeft = isSoaking ? await readSoakLeft(db, id) : undefined;
  const waves = wavesToShow(rollout).map((wave) => ({
    number: wave.number,
    state: wave.state,
    spec: wave.spec,
    approval: wave.needsApproval,
    approvedBy: wave.approvedBy,
    counts: countsOf(tallies, wave.number),
    soakMs: soakMsOf(rollout, wave),
    soakLeftMs: soakLeft?.get(wave.number) ?? null,
  }));
  const workflowId = rolloutWorkflowId(id);
  return {
    id,
    fleet: rollout.fleet,
    agentType: rollout.agentType,
    sort: rollout.sort,
    version: upgrade ? null : rollout.version,
    fromVersion: upgrade ? null : rollout.fromVersion,
    collectorVersion: upgrade ? rollout.version : null,
    upgrade: upgrade && upgradeOf(upgrade),
    state: rollout.state,
    reason: [reasonOf(rollout, failures), ...adviceOn(rollout, totalsOf(tallies))].join(' '),
    wave: Math.min(rollout.wave, waves.length),
    waves,
    counts: totalsOf(tallies),
    failures,
    policy: rollout.policy,
    requester: rollout.requester,
    supersededBy: rollout.supersededBy,
    replacedBy: rollout.replacedBy,
    workflowId,
    workflowUrl: workflowUrlOf(workflowId, settings),
    createdAt: rollout.createdAt.toISOString(),
    endedAt: timeOf(rollout.endedAt),
  };
}

/** The stored reason goes into the audit log for good, so an agent's words are added only here. */
function reasonOf(rollout: Rollout, [commonest]: FailureGroup[]): string {
  const { reason, state, pauseCause, waves } = rollout;
  const hasFailed = pauseCause === 'failures' || waves.some((wave) => wave.state === 'failed');
  if (!commonest || !hasFailed || state === 'superseded') return reason;
  return `${reason} Error: ${JSON.stringify(clip(commonest.error, 200))}.`;
}

/** What an upgrade waits for outside Tidegate. */
function adviceOn({ upgrade, state, version, endedAt }: Rollout, counts: TargetCounts): string[] {
  if (upgrade === null || endedAt !== null) return [];
  const trouble = upgrade.calls[0]?.error;
  if (trouble) return [state === 'paused' ? trouble : `${trouble} Trying again.`];
  if (upgrade.settings.executor !== 'manual') return [];
  if (state === 'rolling_back')
    return ['Put each collector that is not restored back on its version.'];
  if (counts.applying === 0) return [];
  return [`Upgrade ${counted(counts.applying, 'collector')} to ${version} by hand.`];
}

/** The wave that was added to take the rest is not worth showing once there was no rest. */
function wavesToShow({ waves, policy }: Rollout): Wave[] {
  const written = Math.max(1, policy.waves.length);
  return waves.filter(({ number, state }) => number <= written || state !== 'dropped');
}

export const rolloutPlanSchema = z
  .object({
    fleet: z.string(),
    agentType: z.string(),
    version: z.string(),
    policy: policySchema,
    waves: plannedWavesSchema,
    reach: reachSchema.omit({ warnings: true }),
    coverage: coverageSchema,
    warnings: reachSchema.shape.warnings,
  })
  .meta({ id: 'RolloutPlan' });

export type RolloutPlanView = z.infer<typeof rolloutPlanSchema>;

export function rolloutPlanOf(plan: RolloutPlan): RolloutPlanView {
  const { warnings, ...reach } = plan.reach;
  return { ...plan, reach };
}

export const targetSchema = z
  .object({
    agent: z.string(),
    name: z.string().nullable(),
    wave: z.number(),
    state: targetStateSchema,
    error: z.string().nullable(),
    fallback: z.string().nullable().describe('The version that a rollback returns it to.'),
    collectorVersion: z.string().nullable().describe('What it reports now.'),
  })
  .meta({ id: 'Target' });

export type TargetView = z.infer<typeof targetSchema>;
