// What every command does when the server holds its change for a reviewer.
import { Option, type Command } from 'commander';
import type { ProposalView } from '../api/views/proposal.js';
import type { Api } from './client.js';
import { deadlineOf, millisOf, type WaitOptions } from './options.js';
import { print, printJson } from './output.js';
import { nextSteps } from './proposal-display.js';
import { awaitProposal } from './proposal-wait.js';
import { say } from './say.js';

export function withWait(command: Command, description: string): Command {
  const timeout = new Option('--timeout <duration>', 'stop waiting after this long');
  return command.option('--wait', description).addOption(timeout.implies({ wait: true }));
}

/** For a command that has nothing to wait for but a reviewer. */
export function withApprovalWait(command: Command): Command {
  const waiting = withWait(command, 'if it needs approval, wait for the outcome');
  return waiting.hook('preAction', async () => {
    // Or a misspelt duration would be noticed only once the proposal is filed.
    const duration = command.opts<WaitOptions>().timeout;
    if (duration !== undefined) await millisOf(duration, '--timeout');
  });
}

export function tellOfWaiting({ id, summary, preview }: ProposalView, lead: string): void {
  for (const { message } of preview.warnings) say.warn(message);
  say.warn(`${lead}: proposal ${id} waits for approval`);
  say.detail(summary);
}

/** Takes the place of all that the command would have said. */
export async function reportHeld(
  api: Api,
  proposal: ProposalView,
  { json, wait, timeout }: WaitOptions,
): Promise<void> {
  const printAnswer = (latest: ProposalView): void => printJson({ proposal: latest });
  tellOfWaiting(proposal, 'nothing has changed yet');
  if (!json) print(proposal.id);
  if (wait) {
    return awaitProposal(api, proposal, {
      timeout: await deadlineOf(timeout, '--timeout'),
      onStop: json ? printAnswer : undefined,
    });
  }
  if (json) printAnswer(proposal);
  nextSteps(proposal).forEach(say.next);
}
