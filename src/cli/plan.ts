import { Option, type Command } from 'commander';
import type { GitPlanView } from '../api/views/git-plan.js';
import { connect } from './connect.js';
import { readCommand, type ReadOptions } from './options.js';
import { print, printJson } from './output.js';
import { markdownOf, printPage } from './page.js';
import { pageOfPlan } from './plan-display.js';
import { EXIT } from './report.js';
import { say } from './say.js';

interface PlanOptions extends ReadOptions {
  markdown?: boolean;
  strict?: boolean;
}

export function addPlanCommand(program: Command): void {
  readCommand(program, 'plan <folder>', 'Show what a sync of these fleet files would change.')
    .addOption(new Option('--markdown', 'print it for a pull request').conflicts('json'))
    .option('--strict', 'fail on any warning')
    .action(plan);
}

async function plan(folder: string, options: PlanOptions): Promise<void> {
  // Loaded on demand, since the parsers come with it.
  const { readLocalRepository, withLocalPath } = await import('./repository.js');
  const local = await readLocalRepository(folder);
  const api = await connect();
  const answer = await api.post<GitPlanView>('/gitops/actions/plan', local.files);
  const failsStrict = options.strict && answer.warnings.length > 0;
  if (!answer.valid || failsStrict) process.exitCode = EXIT.failed;

  if (options.json) return printJson(answer);
  if (options.markdown) return print(markdownOf(pageOfPlan(answer)));
  const errors = answer.errors.map((finding) => withLocalPath(finding, local));
  const warnings = answer.warnings.map((finding) => withLocalPath(finding, local));
  printPage(pageOfPlan({ ...answer, errors, warnings }));
  if (failsStrict) say.failed('--strict fails on these warnings');
  else if (answer.valid) say.done('this was a plan: nothing changed');
}
