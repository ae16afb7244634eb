import { Command, CommanderError } from 'commander';
import { VERSION } from '../server/version.js';
import { addAgentCommands } from './agents.js';
import { addAuditCommands } from './audit.js';
import { addBundleCommands } from './bundles.js';
import { addConfigCommands } from './configs.js';
import { connect } from './connect.js';
import { addDeployCommand } from './deploy.js';
import { addDevCommand } from './dev.js';
import { AwaitsApproval } from './errors.js';
import { addFlagCommands } from './flags.js';
import { addFleetCommands } from './fleets.js';
import { addGitCommands } from './gitops.js';
import { reportHeld } from './held.js';
import { addLoginCommands } from './login.js';
import { addNotificationCommands } from './notifications.js';
import { addOperatorCommands } from './operators/commands.js';
import type { WaitOptions } from './options.js';
import { addPlanCommand } from './plan.js';
import { addProposalCommands } from './proposals.js';
import { addReleaseCommands } from './releases.js';
import { EXIT, reportFailure } from './report.js';
import { addRolloutCommands } from './rollouts.js';
import { addServerCommands } from './server.js';
import { addSimulateCommand } from './simulate.js';
import { addSuperviseCommand } from './supervise.js';
import { addTokenCommands } from './tokens.js';
import { addUpdaterCommand } from './updater.js';
import { addUserCommands } from './users.js';
import { addValidateCommand } from './validate.js';

export function createProgram(): Command {
  const program = new Command('tidegate')
    .description('A control plane for fleets of OpenTelemetry Collectors.')
    .version(VERSION)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();

  program.commandsGroup('Run Tidegate:');
  addDevCommand(program);
  addServerCommands(program);
  addSimulateCommand(program);

  program.commandsGroup('Run on a host:');
  addSuperviseCommand(program);
  addUpdaterCommand(program);

  program.commandsGroup('Work offline:');
  addValidateCommand(program);

  program.commandsGroup('Use a running Tidegate:');
  addLoginCommands(program);
  addAgentCommands(program);
  addFleetCommands(program);
  addConfigCommands(program);
  addBundleCommands(program);
  addDeployCommand(program);
  addFlagCommands(program);
  addRolloutCommands(program);
  addProposalCommands(program);
  addPlanCommand(program);
  addGitCommands(program);
  addReleaseCommands(program);
  addOperatorCommands(program);
  addNotificationCommands(program);
  addTokenCommands(program);
  addUserCommands(program);
  addAuditCommands(program);
  program.commandsGroup('Get help:').helpCommand(true);
  return program;
}

export async function main(argv: string[]): Promise<void> {
  process.stdout.on('error', onOutputError);
  process.stderr.on('error', () => {});
  try {
    await run(argv);
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.misuse;
    else process.exitCode = reportFailure(error);
  }
}

async function run(argv: string[]): Promise<void> {
  let options: WaitOptions = {};
  const program = createProgram().hook('preAction', (_program, command) => {
    options = command.opts();
  });
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (!(error instanceof AwaitsApproval)) throw error;
    await reportHeld(await connect(), error.proposal, options);
  }
}

/** A reader that has seen enough, such as `head`, or a closed terminal, is no failure. */
function onOutputError(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE' && error.code !== 'EIO') process.exitCode = reportFailure(error);
}
