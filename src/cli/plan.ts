import { Option, type Command } from 'commander';
import type { GitPlanView } from '../api/views/git-plan.js';
import { describeFinding } from '../domain/gitops/findings.js';
import { counted } from '../domain/text.js';
import { connect } from './connect.js';
import { Failure, Misuse } from './errors.js';
import { readCommand, type ReadOptions } from './options.js';
import { print, printJson } from './output.js';
import { markdownOf, printPage } from './page.js';
import { pageOfPlan } from './plan-display.js';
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
  if (local.isOneFile) {
    throw new Misuse(`${folder} is one file, and a sync takes all fleets. Give their folder.`);
  }
  const api = await connect();
  const answer = await api.post<GitPlanView>('/gitops/actions/plan', local.files);
  const errors = answer.errors.map((finding) => withLocalPath(finding, local));
  const warnings = answer.warnings.map((finding) => withLocalPath(finding, local));

  if (options.json) printJson(answer);
  else if (options.markdown) print(markdownOf(pageOfPlan(answer)));
  else printPage(pageOfPlan({ ...answer, errors, warnings }));

  const [first] = errors;
  if (first) throw new Failure(`A sync would refuse this. ${describeFinding(first)}`);
  if (options.strict && warnings.length > 0) {
    throw new Failure(`--strict fails on ${counted(warnings.length, 'warning')}.`);
  }
  say.done('this was a plan: nothing changed');
}
