import { Option, type Command } from 'commander';
import type { RolloutPlanView, RolloutView, TargetView } from '../api/views/rollout.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { hint } from './hint.js';
import { findRollout, versionIdOf } from './lookup.js';
import { changeCommand, listCommand, parseCount, readCommand, timeoutSignal } from './options.js';
import type { ListOptions, ReadOptions, WaitOptions } from './options.js';
import { present, presentList, printJson } from './output.js';
import { policyOf, withPolicyOptions, type PolicyOptions } from './policy.js';
import { nextSteps, printPlan, printRollout } from './rollout-display.js';
import { ROLLOUT_COLUMNS, targetColumns } from './rollout-display.js';
import { awaitRollout, followNewRollout } from './rollout-wait.js';
import { say } from './say.js';
import { declareUpgrade, showImpact, withYes, type Asking } from './upgrades.js';

type Decision = 'approve' | 'pause' | 'resume' | 'retry-failed' | 'rollback' | 'abandon';

export function addRolloutCommands(program: Command): void {
  const rollouts = program
    .command('rollouts')
    .summary('Move a fleet to a config or a collector version in waves.')
    .description(
      'Move a fleet to a config or a collector version in waves. ' +
        "Name a rollout by its id, or by its fleet for that fleet's live or latest one.",
    );
  const decision = (name: Decision, description: string): Command =>
    changeCommand(rollouts, `${name} <rollout>`, description).action(
      (rollout: string, options: WaitOptions) => decide(name, rollout, options),
    );

  withPolicyOptions(
    withWait(
      changeCommand(rollouts, 'start', "Roll out a config. Flags override the fleet's policy."),
    ),
  )
    .argument('<fleet>')
    .argument('<version>', "a version's id, or a config's name for its latest version")
    .addOption(new Option('--dry-run', 'only show how the waves would fall').conflicts('wait'))
    .action(start);
  const upgrading = changeCommand(rollouts, 'upgrade', 'Roll out a collector version.');
  declareUpgrade(withPolicyOptions(withWait(upgrading)));
  listCommand(rollouts, 'list', 'List rollouts, newest first.')
    .option('--fleet <fleet>', 'only those of this fleet')
    .option('--state <state>', 'only those in this state, such as waiting_approval')
    .addOption(new Option('--sort <sort>', 'only those of this').choices(['config', 'collector']))
    .option('--live', 'only those that have not ended')
    .action(list);
  readCommand(rollouts, 'show <rollout>', 'Show a rollout, its waves and its failures.').action(
    show,
  );
  listCommand(rollouts, 'targets <rollout>', "List a rollout's agents.")
    .option('--wave <number>', 'only those of this wave', parseCount)
    .option('--state <state>', 'only those in this state, such as failed')
    .action(targets);
  readCommand(rollouts, 'wait <rollout>', 'Watch a rollout. Exits 0 only if it completes.')
    .option('--timeout <duration>', 'stop waiting after this long')
    .action(wait);

  withYes(withWait(decision('approve', 'Approve the wave that waits.'))).option(
    '--wave <number>',
    'refuse unless this is the wave that waits',
    parseCount,
  );
  decision('pause', 'Admit no more agents until someone resumes.');
  withWait(decision('resume', 'Go on, accepting the failures so far.'));
  withWait(decision('retry-failed', 'Admit the agents that failed again.'));
  withWait(decision('rollback', 'Return every admitted agent to what it had before.'));
  decision('abandon', 'End an upgrade where it stands. Each collector keeps its version.');
}

function withWait(command: Command): Command {
  const timeout = new Option('--timeout <duration>', 'stop waiting after this long');
  return command
    .option('--wait', 'show progress until the rollout ends or pauses')
    .addOption(timeout.implies({ wait: true }));
}

async function start(
  fleet: string,
  idOrConfig: string,
  options: WaitOptions & PolicyOptions & { dryRun?: boolean },
): Promise<void> {
  const { dryRun, reason } = options;
  const timeout = await timeoutSignal(options.timeout, '--timeout');
  const policy = await policyOf(options);
  const api = await connect();
  const request = {
    fleet,
    version: await versionIdOf(api, fleet, idOrConfig),
    policy,
    dryRun,
    reason,
  };
  const answer = await api.post<RolloutView | RolloutPlanView>('/rollouts', request);
  if ('reach' in answer) {
    for (const { message } of answer.warnings) say.warn(message);
    return present(options, answer, printPlan);
  }

  await followNewRollout(api, answer, { ...options, timeout });
}

async function list(
  options: ListOptions & { fleet?: string; sort?: string; state?: string; live?: boolean },
): Promise<void> {
  const { fleet, sort, state, live, limit } = options;
  const api = await connect();
  const page = await api.list<RolloutView>('/rollouts', { fleet, sort, state, live }, limit);
  presentList(options, page, 'rollouts', ROLLOUT_COLUMNS);
}

async function show(rollout: string, options: ReadOptions): Promise<void> {
  present(options, await findRollout(await connect(), rollout), printRollout);
}

async function targets(
  rollout: string,
  options: ListOptions & { wave?: number; state?: string },
): Promise<void> {
  const { wave, state, limit } = options;
  const api = await connect();
  const { id, sort } = await findRollout(api, rollout);
  const page = await api.list<TargetView>(path`/rollouts/${id}/targets`, { wave, state }, limit);
  if (!options.json) page.items.sort((a, b) => a.wave - b.wave);
  presentList(options, page, 'targets', targetColumns(sort));
}

async function wait(rollout: string, { timeout, json }: WaitOptions): Promise<void> {
  const signal = await timeoutSignal(timeout, '--timeout');
  const api = await connect();
  await awaitRollout(api, await findRollout(api, rollout), {
    goal: 'completed',
    timeout: signal,
    json,
  });
}

async function decide(
  decision: Decision,
  idOrFleet: string,
  options: WaitOptions & Asking & { wave?: number },
): Promise<void> {
  const { reason, json } = options;
  // A mistyped duration is refused before anything is decided.
  await timeoutSignal(options.timeout, '--timeout');
  const api = await connect();
  const before = await findRollout(api, idOrFleet);
  const wave = decision === 'approve' ? (options.wave ?? waitingWaveOf(before)) : undefined;
  if (before.state === 'waiting_approval' && wave === before.wave)
    await showImpact(api, before, options);
  const timeout = await timeoutSignal(options.timeout, '--timeout');
  const resource = path`/rollouts/${before.id}/actions/${decision}`;
  const rollout = await api.post<RolloutView>(resource, { wave, reason });

  say.done(`rollout ${rollout.id} is ${rollout.state.replace('_', ' ')}. ${rollout.reason}`);
  const goal = decision === 'rollback' ? 'rolled_back' : 'completed';
  if (options.wait) return awaitRollout(api, rollout, { goal, timeout, json });
  if (json) printJson(rollout);
  nextSteps(rollout).forEach(say.next);
}

function waitingWaveOf({ id, state, wave, reason }: RolloutView): number {
  if (state === 'waiting_approval') return wave;
  throw new Failure(`No wave of rollout ${id} waits for approval: it is ${state}. ${reason}`, [
    `see where it stands with "${hint(`rollouts show ${id}`)}"`,
  ]);
}
