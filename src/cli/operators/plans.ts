import { Option, type Command } from 'commander';
import type { OperatorPlanView } from '../../api/views/operator.js';
import type { PlanAction } from '../../domain/operator/plan/model.js';
import { describeStep } from '../../domain/operator/step.js';
import { path } from '../client.js';
import { connect } from '../connect.js';
import { withWait } from '../held.js';
import { changeCommand, deadlineOf, type WaitOptions } from '../options.js';
import { present, print, printJson } from '../output.js';
import { typedPhrase } from '../phrase.js';
import { nextSteps } from '../proposal-display.js';
import { awaitProposal } from '../proposal-wait.js';
import { say } from '../say.js';

interface PlanOptions extends WaitOptions {
  namespace?: string;
  stepTimeout?: string;
  confirm?: string;
  dryRun?: boolean;
}

const DESCRIPTIONS: Record<PlanAction, string> = {
  install: 'Install a controller with the APIs that it needs, or an API.',
  upgrade: 'Give a controller another version, or an API a later one.',
  remove: 'Remove a controller, or an API with its CRDs.',
};

export function addPlanCommands(operators: Command): void {
  for (const action of ['install', 'upgrade', 'remove'] as const) {
    const command = withWait(
      changeCommand(operators, `${action} <cluster> <package>`, DESCRIPTIONS[action]),
      'show progress until it ends',
    )
      .argument(
        '[version]',
        `by default the ${action === 'remove' ? 'installed one' : 'newest in the catalog'}`,
      )
      .option('-n, --namespace <namespace>', 'of the controller; without it, this is about the API')
      .option('--step-timeout <duration>', 'how long each step may take (default: 10m)')
      .addOption(new Option('--dry-run', 'only show its steps').conflicts('wait'))
      .action((cluster: string, name: string, version: string | undefined, options: PlanOptions) =>
        propose(
          path`/clusters/${cluster}/actions/${action}`,
          { package: name, version: version?.replace(/^v/, '') },
          options,
        ),
      );
    if (action === 'remove')
      command.option('--confirm <phrase>', 'the phrase that removing an API asks for');
  }
}

async function propose(resource: string, subject: object, options: PlanOptions): Promise<void> {
  const { namespace, stepTimeout, dryRun, reason, json, wait } = options;
  const timeout = await deadlineOf(options.timeout, '--timeout');
  const api = await connect();
  const send = (confirm?: string): Promise<OperatorPlanView> =>
    api.post(resource, { ...subject, namespace, confirm, timeout: stepTimeout, dryRun, reason });
  const plan = await send(options.confirm).catch(async (error) =>
    send(
      await typedPhrase(error, options.confirm, {
        toDo: 'remove it',
        undone: 'Nothing was removed.',
      }),
    ),
  );

  for (const { code, message } of plan.warnings) say.warn(`${code}: ${message}`);
  const { proposal } = plan;
  if (!proposal) return present(options, plan, printDryRun);
  say.step(proposal.summary);
  if (!json) print(proposal.id);
  if (wait) {
    return awaitProposal(api, proposal, {
      timeout,
      onStop: json ? (latest) => printJson({ ...plan, proposal: latest }) : undefined,
    });
  }
  if (json) printJson(plan);
  nextSteps(proposal).forEach(say.next);
}

function printDryRun({ steps, needsApproval, phrase }: OperatorPlanView): void {
  steps.forEach((step, index) => print(`${index + 1}. ${describeStep(step)}`));
  if (needsApproval) say.detail('it would wait for approval');
  if (phrase !== null) say.detail(`it deletes CRDs, and has to be confirmed with "${phrase}"`);
  say.done('this was a dry run: nothing changed');
}
