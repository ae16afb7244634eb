import type { Command } from 'commander';
import type { AuditEventView, VerificationView } from '../api/views/audit.js';
import { counted } from '../domain/text.js';
import { writeExport } from './audit-export.js';
import type { Api } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { agentIdOf } from './lookup.js';
import { listCommand, readCommand, timeOf, type ListOptions, type ReadOptions } from './options.js';
import { presentList, print, printJson, shortTime } from './output.js';
import { say } from './say.js';

type Filters = Partial<
  Record<
    'fleet' | 'agent' | 'actor' | 'action' | 'subject' | 'outcome' | 'search' | 'from' | 'to',
    string
  >
>;

export function addAuditCommands(program: Command): void {
  const audit = program.command('audit').description('Read, export and verify the audit log.');

  withFilters(listCommand(audit, 'list', 'List audit events, newest first.')).action(list);
  withFilters(audit.command('export').description('Print audit events as CSV, newest first.'))
    .option('-o, --output <path>', 'write them to this file')
    .action(exportCsv);
  readCommand(audit, 'verify', 'Look for edited or missing events. Exits 1 on a fault.').action(
    verify,
  );
}

function withFilters(command: Command): Command {
  return command
    .option('--fleet <fleet>', 'only those that touch this fleet')
    .option('--agent <agent>', 'only those that touch this agent')
    .option('--actor <user>', 'only what this user did')
    .option('--action <action>', 'only this action, or a group such as rollout.*')
    .option('--subject <subject>', 'only those about this, such as rollout/ID')
    .option('--outcome <outcome>', 'only those that succeeded, or were refused')
    .option('--search <text>', 'only those that hold this text, in any case')
    .option('--from <when>', 'a time in RFC 3339, a date, or a duration ago such as 2h')
    .option('--to <when>', 'the end of the period, written likewise');
}

async function prepare(options: Filters): Promise<{ api: Api; query: Filters }> {
  const { fleet, actor, action, subject, outcome, search } = options;
  const from = await timeOf(options.from, '--from', 'ago');
  const to = await timeOf(options.to, '--to', 'ago');
  const api = await connect();
  const agent = options.agent && (await agentIdOf(api, options.agent));
  return { api, query: { fleet, agent, actor, action, subject, outcome, search, from, to } };
}

async function list(options: ListOptions & Filters): Promise<void> {
  const { api, query } = await prepare(options);
  const page = await api.list<AuditEventView>('/audit', query, options.limit);
  presentList(options, page, 'events', {
    SEQ: (event) => event.seq,
    TIME: (event) => shortTime(event.time),
    ACTOR: (event) => event.actor,
    ACTION: (event) => event.action,
    OUTCOME: (event) => event.outcome,
    SUBJECT: (event) => event.subject,
    REASON: reasonOf,
  });
}

async function exportCsv(options: Filters & { output?: string }): Promise<void> {
  const { api, query } = await prepare(options);
  await writeExport(await api.download('/audit/export', query, 'text/csv'), options.output);
}

async function verify(options: ReadOptions): Promise<void> {
  const api = await connect();
  const answer = await api.get<VerificationView>('/audit/verify');
  const events = counted(answer.events, 'event');
  if (options.json) printJson(answer);
  if (answer.warning) say.warn(answer.warning);
  if (!answer.ok) {
    throw new Failure(`The audit log is broken after ${events}. ${answer.fault}`, [
      'compare it with a backup, and find out who can write to the database',
    ]);
  }
  const pruned = answer.pruned > 0 ? `, after ${answer.pruned} that retention removed` : '';
  say.done(`the audit log is whole: ${events}${pruned}`);
  if (answer.oldestAt) {
    say.detail(`the oldest is of ${answer.oldestAt}, and the head has seq ${answer.headSeq}`);
  }
  if (!options.json) print(answer.head);
}

/** A person's reason, else Tidegate's own for what it did or refused. */
function reasonOf({ reason, after }: AuditEventView): string | null {
  const own = after as { reason?: string; code?: string } | null;
  return reason ?? own?.reason ?? own?.code ?? null;
}
