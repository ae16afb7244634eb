import { Option, type Command } from 'commander';
import type { ImpactView } from '../api/views/impact.js';
import type { RolloutView } from '../api/views/rollout.js';
import type { UpgradePlanView } from '../api/views/upgrade.js';
import { counted } from '../domain/text.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { printImpact } from './impact-display.js';
import { promptLine } from './input.js';
import { timeoutSignal, type WaitOptions } from './options.js';
import { present, print, printFields, printTable } from './output.js';
import { policyFields, policyOf, type PolicyOptions } from './policy.js';
import { executorText, printPlannedWaves } from './rollout-display.js';
import { followNewRollout } from './rollout-wait.js';
import { say } from './say.js';

export interface Asking {
  json?: boolean;
  yes?: boolean;
}

export function withYes(command: Command): Command {
  return command.option('--yes', "on a terminal, do not show an upgrade's impact and ask first");
}

export function declareUpgrade(command: Command): void {
  withYes(command)
    .argument('<fleet>')
    .argument('<collector-version>', 'such as 0.160.0')
    .addOption(new Option('--dry-run', 'only show the waves and the impact').conflicts('wait'))
    .action(upgrade);
}

async function upgrade(
  fleet: string,
  collectorVersion: string,
  options: WaitOptions & PolicyOptions & Asking & { dryRun?: boolean },
): Promise<void> {
  // A mistyped duration is refused before anything starts.
  await timeoutSignal(options.timeout, '--timeout');
  const request = { fleet, collectorVersion, policy: await policyOf(options) };
  const api = await connect();
  const plan = await api.post<UpgradePlanView>('/rollouts', { ...request, dryRun: true });
  const showsPlan = options.dryRun || isReading(options);
  if (showsPlan) present(options, plan, printUpgradePlan);
  else say.warn(plan.upgrade.impact);
  for (const { message } of plan.warnings) say.warn(message);
  if (options.dryRun) return say.done('this was a dry run: nothing changed');
  if (showsPlan) await agree('Start this rollout?', 'Nothing was started.');

  const timeout = await timeoutSignal(options.timeout, '--timeout');
  const rollout = await api.post<RolloutView>('/rollouts', { ...request, reason: options.reason });
  await followNewRollout(api, rollout, { ...options, timeout });
}

/** Whoever approves a wave of an upgrade first sees what it may break. */
export async function showImpact(api: Api, rollout: RolloutView, options: Asking): Promise<void> {
  const { fleet, upgrade, wave } = rollout;
  if (upgrade === null) return;
  if (!isReading(options)) return say.warn(upgrade.impact);
  printImpact(await api.get<ImpactView>(path`/fleets/${fleet}/impact`, upgrade.range), {});
  await agree(`Approve wave ${wave}?`, 'Nothing was approved.');
}

/** Nobody reads what goes into a pipe. */
function isReading({ json, yes }: Asking): boolean {
  return !json && !yes && process.stdin.isTTY && process.stdout.isTTY;
}

async function agree(question: string, otherwise: string): Promise<void> {
  print();
  const answer = await promptLine(`${question} Type yes, or anything else to stop: `);
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure(otherwise);
}

function printUpgradePlan(plan: UpgradePlanView): void {
  const { fleet, collectorVersion, upgrade, policy, agents, platforms } = plan;
  printFields({
    Fleet: fleet,
    Collector: `${upgrade.distribution} ${collectorVersion}`,
    Executor: executorText(upgrade),
    Upgrades: counted(agents, 'collector'),
    ...policyFields(policy),
  });
  print();
  printPlannedWaves(plan.waves);
  if (upgrade.executor === 'updater') {
    print();
    printTable(platforms, {
      PLATFORM: ({ os, arch }) => `${os}/${arch}`,
      AGENTS: (platform) => platform.agents,
      PACKAGE: (platform) => platform.url,
    });
  }
  print();
  printImpact(plan.impact, {});
}
