import { Option, type Command } from 'commander';
import type { DeploymentView } from '../api/views/fleet.js';
import { counted } from '../domain/text.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { awaitDeployment, unhealthyMembersOf } from './deploy-wait.js';
import { hint } from './hint.js';
import { versionIdOf } from './lookup.js';
import { changeCommand, timeoutSignal, type ChangeOptions } from './options.js';
import { present, printFields, printJson } from './output.js';
import { say } from './say.js';

interface DeployOptions extends ChangeOptions {
  dryRun?: boolean;
  wait?: boolean;
  timeout?: string;
}

const DEFAULT_TIMEOUT = '5m';

export function addDeployCommand(program: Command): void {
  withWait(
    changeCommand(program, 'deploy', 'Give a version to a whole fleet at once, without waves.'),
  )
    .argument('<fleet>')
    .argument('<version>', "a version's id, or a config's name for its latest version")
    .addOption(new Option('--dry-run', 'only show whom it would reach').conflicts('wait'))
    .action(async (fleet: string, idOrConfig: string, options: DeployOptions) => {
      const api = await connect();
      const version = await versionIdOf(api, fleet, idOrConfig);
      await carryOut(api, fleet, 'deploy', { version, dryRun: options.dryRun }, options);
    });
}

export function addRevertCommand(fleets: Command): void {
  withWait(changeCommand(fleets, 'revert <fleet>', 'Undo the latest deploy or completed rollout.'))
    .option('--type <type>', 'the agent type, if the fleet serves several')
    .action(async (fleet: string, options: DeployOptions & { type?: string }) =>
      carryOut(await connect(), fleet, 'revert', { agentType: options.type }, options),
    );
}

function withWait(command: Command): Command {
  const timeout = `stop waiting after this long (default: ${DEFAULT_TIMEOUT})`;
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
  const timeout = await timeoutSignal(options.timeout ?? DEFAULT_TIMEOUT, '--timeout');
  const illBefore = options.wait ? await unhealthyMembersOf(api, fleet) : new Set<string>();
  const resource = path`/fleets/${fleet}/actions/${action}`;
  const deployment = await api.post<DeploymentView>(resource, {
    ...request,
    reason: options.reason,
  });
  for (const { message } of deployment.warnings) say.warn(message);
  if (options.dryRun) return present(options, deployment, printPreview);

  const { version, agentType, superseded } = deployment;
  if (superseded) say.warn(`this ends rollout ${superseded}`);
  say.done(`version ${version} is now the ${agentType} default of ${fleet}`);
  if (options.json) printJson(deployment);
  if (options.wait) await awaitDeployment(api, deployment, illBefore, timeout);
  else say.next(`see agents take it with "${hint(`fleets show ${fleet}`)}"`);
}

function printPreview({ fleet, version, previous, superseded, reach }: DeploymentView): void {
  printFields({
    Fleet: fleet,
    Version: version,
    Replaces: previous,
    'Ends rollout': superseded ?? undefined,
    Reaches: `${reach.reachable} of ${counted(reach.members, 'member')}, ${reach.online} online`,
  });
  say.done('this was a dry run: nothing changed');
}
