import type { RolloutPlanView, RolloutView, TargetView } from '../api/views/rollout.js';
import type { UpgradeView } from '../api/views/upgrade.js';
import { groupBy } from '../domain/collections.js';
import { clip, counted } from '../domain/text.js';
import { coverageText } from './coverage-display.js';
import { hint } from './hint.js';
import { print, printFields, printHeading, printTable, shortTime, type Columns } from './output.js';
import { formatWave, policyFields } from './policy.js';
import { oneLine } from './printable.js';
import { say } from './say.js';

const CAUSES_SHOWN = 10;
const NAMES_SHOWN = 3;

export const ROLLOUT_COLUMNS: Columns<RolloutView> = {
  ID: (rollout) => rollout.id,
  FLEET: (rollout) => rollout.fleet,
  STATE: (rollout) => rollout.state,
  WAVE: ({ wave, waves }) => `${wave}/${waves.length}`,
  AGENTS: (rollout) => countsText(rollout.counts),
  VERSION: subjectOf,
  STARTED: (rollout) => shortTime(rollout.createdAt),
};

export function subjectOf({ version, collectorVersion }: RolloutView): string {
  return version ?? `collector ${collectorVersion}`;
}

export function executorText({
  executor,
  webhook,
}: Pick<UpgradeView, 'executor' | 'webhook'>): string {
  return executor === 'webhook' ? `webhook ${webhook}` : executor;
}

export function targetColumns(sort: RolloutView['sort']): Columns<TargetView> {
  const versions: Columns<TargetView> = {
    HAD: (target) => target.fallback,
    RUNS: (target) => target.collectorVersion,
  };
  return {
    NAME: (target) => target.name,
    ID: (target) => target.agent,
    WAVE: (target) => target.wave,
    STATE: (target) => target.state,
    ...(sort === 'collector' && versions),
    ERROR: (target) => target.error,
  };
}

export function countsText(counts: Record<string, number>): string {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${count} ${state.replace('_', ' ')}`)
    .join(', ');
}

export function failureLines(failures: RolloutView['failures']): string[] {
  const lines = failures.slice(0, CAUSES_SHOWN).map(({ error, count, agents }) => {
    const names = [...agents.slice(0, NAMES_SHOWN), ...(count > NAMES_SHOWN ? ['…'] : [])];
    return oneLine(`${counted(count, 'agent')} (${names.join(', ')}): ${clip(error, 1000)}`);
  });
  const more = failures.length - lines.length;
  return more > 0 ? [...lines, `and ${counted(more, 'other cause')}`] : lines;
}

/** The same lines, from each agent's own error. */
export function failureLinesOf(agents: { name: string; error: string }[]): string[] {
  const causes = [...groupBy(agents, ({ error }) => error)].map(([error, alike]) => ({
    error,
    agents: alike.map(({ name }) => name),
    count: alike.length,
  }));
  return failureLines(causes);
}

export function printRollout(rollout: RolloutView): void {
  const { upgrade } = rollout;
  printFields({
    Rollout: rollout.id,
    Fleet: rollout.fleet,
    ...(upgrade
      ? {
          Collector: `${upgrade.distribution} ${rollout.collectorVersion}`,
          Executor: executorText(upgrade),
          Impact: upgrade.impact,
        }
      : { Version: rollout.version, Replaces: rollout.fromVersion }),
    State: rollout.state,
    Reason: rollout.reason,
    Started: `${shortTime(rollout.createdAt)} by ${rollout.requester}`,
    Ended: shortTime(rollout.endedAt) ?? undefined,
    Workflow: rollout.workflowUrl ?? rollout.workflowId,
  });
  print();
  printTable(rollout.waves, {
    WAVE: (wave) => wave.number,
    SIZE: (wave) => formatWave({ ...wave.spec, approval: undefined }),
    STATE: (wave) => wave.state,
    APPROVAL: ({ approval, approvedBy }) => approvedBy ?? (approval ? 'needed' : null),
    AGENTS: (wave) => countsText(wave.counts),
  });
  if (rollout.failures.length > 0) printHeading('Failures');
  for (const line of failureLines(rollout.failures)) print(`  ${line}`);
  nextSteps(rollout).forEach(say.next);
}

export function printPlan({
  fleet,
  version,
  policy,
  waves,
  reach,
  coverage,
}: RolloutPlanView): void {
  const admitted = waves.reduce((sum, { agents }) => sum + agents, 0);
  printFields({
    Fleet: fleet,
    Version: version,
    Admits: `${admitted} of ${counted(reach.members, 'member')}`,
    Coverage: coverageText(coverage),
    ...policyFields(policy),
  });
  print();
  printPlannedWaves(waves);
  say.done('this was a dry run: nothing changed');
}

export function printPlannedWaves(waves: RolloutPlanView['waves']): void {
  printTable(waves, {
    WAVE: (wave) => wave.number,
    AGENTS: (wave) => wave.agents,
    APPROVAL: (wave) => wave.approval,
  });
}

/** What a person can do about a rollout that stands like this. */
export function nextSteps(rollout: RolloutView): string[] {
  const { id, fleet, state, wave, failures, counts, upgrade } = rollout;
  const isByHand = upgrade?.executor === 'manual';
  const command = (verb: string, flags = ''): string =>
    `"${hint(`rollouts ${verb} ${id}${flags}`)}"`;
  switch (state) {
    case 'running':
      return isByHand && counts.applying > 0
        ? [`upgrade the collectors that ${command('targets', ' --state applying')} lists`]
        : [];
    case 'rolling_back':
      return isByHand
        ? [
            `put each collector of ${command('targets')} back on the version that it had`,
            `or leave them as they are with ${command('abandon')}`,
          ]
        : [];
    case 'waiting_approval':
      return [`approve it with ${command('approve', ` --wave ${wave}`)}`];
    case 'paused':
      return [
        ...(failures.length > 0 ? [`try those agents again with ${command('retry-failed')}`] : []),
        `go on with ${command('resume')}`,
        `or go back with ${command('rollback')}`,
      ];
    case 'rolled_back':
      return [`see what became of each agent with ${command('targets')}`];
    case 'rollback_failed':
      return [`see who is not back with ${command('targets', ' --state rollback_failed')}`];
    case 'superseded':
      return [`see what the fleet serves with "${hint(`fleets show ${fleet}`)}"`];
    default:
      return [];
  }
}
