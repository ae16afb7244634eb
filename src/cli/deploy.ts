import { Option, type Command } from 'commander';
import type { DeploymentView } from '../api/views/fleet.js';
import { counted } from '../domain/text.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { coverageText } from './coverage-display.js';
import { awaitDeployment, DEPLOY_TIMEOUT, unhealthyMembersOf } from './deploy-wait.js';
import { hint } from './hint.js';
import { versionIdOf } from './lookup.js';
import { changeCommand, timeoutSignal, type WaitOptions } from './options.js';
import { present, printFields, printJson } from './output.js';
import { typedPhrase } from './phrase.js';
import { say } from './say.js';

interface DeployOptions extends WaitOptions {
  confirm?: string;
  dryRun?: boolean;
}

export function addDeployCommand(program: Command): void {
  withWait(
    changeCommand(program, 'deploy', 'Give a version to a whole fleet at once, without waves.'),
  )
    .argument('<fleet>')
    .argument('<version>', "a version's id, or a config's or bundle's name for its latest version")
    .option('--confirm <phrase>', 'the phrase that it asks for when no reported build can run it')
    .addOption(new Option('--dry-run', 'only show whom it would reach').conflicts('wait'))
    .action(async (fleet: string, idOrConfig: string, options: DeployOptions) => {
      const api = await connect();
      const version = await versionIdOf(api, fleet, idOrConfig);
      const { confirm, dryRun } = options;
      try {
        await carryOut(api, fleet, 'deploy', { version, confirm, dryRun }, options);
      } catch (error) {
        const words = { toDo: 'deploy it anyway', undone: 'Nothing was deployed.' };
        const typed = await typedPhrase(error, confirm, words);
        await carryOut(api, fleet, 'deploy', { version, confirm: typed }, options);
      }
    });
}

export function addRevertCommand(fleets: Command): void {
  withWait(changeCommand(fleets, 'revert <fleet>', 'Undo the latest deploy or completed rollout.'))
    .option('--type <type>', 'the agent type, if the fleet serves several')
    .option('--from <id>', 'refuse unless this version is still the default')
    .action(async (fleet: string, options: DeployOptions & { type?: string; from?: string }) => {
      const request = { agentType: options.type, from: options.from };
      await carryOut(await connect(), fleet, 'revert', request, options);
    });
}

function withWait(command: Command): Command {
  const timeout = `stop waiting after this long (default: ${DEPLOY_TIMEOUT})`;
  return command
    .option('--wait', 'wait until the members that are online confirm it')
    .addOption(new Option('--timeout <duration>', timeout).implies({ wait: true }));
}

async function carryOut(
  api: Api,
  fleet: string,
  action: 'deploy' | 'revert',
  request: object,
  options: DeployOptions,
): Promise<void> {
  const timeout = await timeoutSignal(options.timeout ?? DEPLOY_TIMEOUT, '--timeout');
  const illBefore = options.wait ? await unhealthyMembersOf(api, fleet) : new Set<string>();
  const resource = path`/fleets/${fleet}/actions/${action}`;
  const deployment = await api.post<DeploymentView>(resource, {
    ...request,
    reason: options.reason,
  });
  for (const { message } of deployment.warnings) say.warn(message);
  if (options.dryRun) return present(options, deployment, printPreview);

  const { version, agentType, superseded, reach } = deployment;
  if (superseded) say.warn(`this ends rollout ${superseded}`);
  say.done(`version ${version} is now the ${agentType} default of ${fleet}`);
  if (options.json) printJson(deployment);
  if (!options.wait) return say.next(`see agents take it with "${hint(`fleets show ${fleet}`)}"`);
  say.step(`offering version ${version} to ${counted(reach.online, 'agent')} in ${fleet}`);
  await awaitDeployment(api, deployment, illBefore, timeout);
}

function printPreview(deployment: DeploymentView): void {
  const { fleet, version, previous, superseded, reach, coverage, confirmation } = deployment;
  printFields({
    Fleet: fleet,
    Version: version,
    Replaces: previous,
    'Ends rollout': superseded ?? undefined,
    Reaches: `${reach.reachable} of ${counted(reach.members, 'member')}, ${reach.online} online`,
    'Stay on a flag': reach.flagged || undefined,
    Coverage: coverageText(coverage),
    'Confirm with': confirmation?.phrase,
  });
  say.done('this was a dry run: nothing changed');
}
