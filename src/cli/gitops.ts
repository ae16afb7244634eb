import type { Command } from 'commander';
import type { FleetView } from '../api/views/fleet.js';
import type { GitStatusView, GitSyncView } from '../api/views/gitops.js';
import { shortRevision } from '../domain/gitops/revision.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { printFinding } from './findings.js';
import { hint } from './hint.js';
import { changeCommand, readCommand, type ChangeOptions, type ReadOptions } from './options.js';
import { confirm, present, print, printFields, printJson, printTable } from './output.js';
import { shortTime } from './output.js';
import { say } from './say.js';

export function addGitCommands(program: Command): void {
  const gitops = program.command('gitops').description('Sync fleets from Git.');
  readCommand(gitops, 'status', 'Show the synced revision, errors and warnings.').action(status);
  changeCommand(gitops, 'sync', 'Sync now, and fail if the revision is refused.').action(sync);
  changeCommand(gitops, 'detach <fleet>', 'Keep a fleet that is no longer in Git.').action(detach);
  gitops.command('schema').description('Print the JSON Schema of fleet files.').action(schema);
}

async function status(options: ReadOptions): Promise<void> {
  const api = await connect();
  present(options, await api.get<GitStatusView>('/gitops'), printStatus);
}

function printStatus(status: GitStatusView): void {
  const { state, source, revision, commit, refusedRevision, fleets } = status;
  printFields({
    State: state,
    Source: source ? sourceText(source) : undefined,
    Revision: revision,
    Commit: commit ? `${commit.subject} (${commit.author})` : undefined,
    Refused: refusedRevision ?? undefined,
    'Last attempt': shortTime(status.lastAttemptAt),
    'Last success': shortTime(status.lastSuccessAt),
  });
  if (fleets.length > 0) {
    print();
    printTable(fleets, {
      FLEET: ({ name }) => name,
      FILE: ({ file }) => file,
      'CHANGED BY': ({ revision }) => shortRevision(revision),
      ORPHANED: ({ orphaned }) => orphaned,
    });
  }
  printFindings(status);
  if (state === 'off') say.next('set gitops.url in the settings, or pass --gitops-dir');
}

function sourceText({ url, branch, path, dir }: NonNullable<GitStatusView['source']>): string {
  const parts = [dir ?? url, branch && `branch ${branch}`, path && path !== '.' && `in ${path}`];
  return parts.filter(Boolean).join(', ');
}

function printFindings({ errors, warnings }: Pick<GitStatusView, 'errors' | 'warnings'>): void {
  for (const error of errors) printFinding(error.file ?? 'git', 'error', error);
  for (const warning of warnings) printFinding(warning.file ?? 'git', 'warning', warning);
}

async function sync(options: ChangeOptions): Promise<void> {
  const api = await connect();
  const answer = await api.post<GitSyncView>('/gitops/actions/sync', { reason: options.reason });
  const { finished, errors, revision, refusedRevision } = answer;
  if (options.json) printJson(answer);
  if (!finished) {
    throw new Failure('The sync has no result yet. It goes on, if a worker is running.', [
      `see how it ends with "${hint('gitops status')}"`,
    ]);
  }
  if (errors.length === 0) {
    printFindings(answer);
    return say.done(`synced ${shortRevision(revision ?? '')}`);
  }
  printFindings({ errors, warnings: [] });
  const what = refusedRevision ? `${shortRevision(refusedRevision)} is refused` : 'The sync failed';
  throw new Failure(`${what}, and nothing has changed.`);
}

async function detach(name: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  const action = path`/fleets/${name}/actions/detach`;
  const fleet = await api.post<FleetView>(action, { reason: options.reason });
  confirm(options, fleet, `fleet ${name} is no longer tied to Git`);
}

async function schema(): Promise<void> {
  // Loaded on demand, since zod comes with it.
  const { jsonSchemaOfFiles } = await import('../domain/gitops/schema.js');
  printJson(jsonSchemaOfFiles());
}
