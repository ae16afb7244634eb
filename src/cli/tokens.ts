import type { Command } from 'commander';
import type {
  ApiTokenView,
  EnrollmentTokenView,
  NewEnrollmentTokenView,
} from '../api/views/access.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { tokenIdOf } from './lookup.js';
import { changeCommand, collect, collectPair, listCommand, timeOf } from './options.js';
import type { ChangeOptions, ListOptions } from './options.js';
import {
  confirm,
  pairsOf,
  present,
  presentList,
  print,
  shortTime,
  type Columns,
} from './output.js';
import { say } from './say.js';
import { printSnippet } from './snippet.js';

interface NewTokenOptions extends ChangeOptions {
  label?: Record<string, string>;
  type?: string;
  identity?: string[];
  expires?: string;
  retention?: string;
}

const COLLECTION = '/enrollment-tokens';

export const EXPIRY_HELP = 'a time in RFC 3339, a date, or a duration from now such as 30d';

export const TOKEN_COLUMNS: Columns<ApiTokenView> = {
  ID: (token) => token.id,
  NAME: (token) => token.name,
  STATE: stateOf,
  CREATED: (token) => shortTime(token.createdAt),
  EXPIRES: (token) => shortTime(token.expiresAt),
};

export function addTokenCommands(program: Command): void {
  const tokens = program
    .command('tokens')
    .summary('Manage the enrollment tokens with which agents connect.')
    .description(
      'Manage enrollment tokens, with which agents connect. For API tokens, see "users".',
    );

  changeCommand(tokens, 'create <name>', 'Create a token, and print how to connect with it.')
    .option('--label <key=value>', 'a label that its agents get; repeatable', collectPair)
    .option('--type <type>', 'the agent type of its agents')
    .option('--identity <attribute>', 'recognises an agent under a new uid; repeatable', collect)
    .option('--expires <when>', EXPIRY_HELP)
    .option('--retention <duration>', 'how long its offline agents are kept')
    .action(create);
  listCommand(tokens, 'list', 'List enrollment tokens.').action(list);
  changeCommand(tokens, 'revoke', 'Revoke a token, and disconnect its agents.')
    .argument('<token>', 'its id or name')
    .action(revoke);
}

function stateOf({ revokedAt, expiresAt }: ApiTokenView): string {
  if (revokedAt) return 'revoked';
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? 'expired' : 'valid';
}

async function create(name: string, options: NewTokenOptions): Promise<void> {
  const { label: labels, type: agentType, identity, retention, reason } = options;
  const expiresAt = await timeOf(options.expires, '--expires', 'ahead');
  const api = await connect();
  const request = { name, labels, agentType, identity, expiresAt, retention, reason };
  const created = await api.post<NewEnrollmentTokenView>(COLLECTION, request);
  say.done(`created enrollment token ${created.id}; it is shown only now`);
  present(options, created, () => {
    print(`${created.token}\n`);
    printSnippet(created);
  });
}

async function list(options: ListOptions): Promise<void> {
  const api = await connect();
  const page = await api.list<EnrollmentTokenView>(COLLECTION, {}, options.limit);
  presentList(options, page, 'enrollment tokens', {
    ...TOKEN_COLUMNS,
    LABELS: (token) => pairsOf(token.labels),
  });
}

async function revoke(token: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  const id = await tokenIdOf(api, COLLECTION, token);
  await api.delete(COLLECTION + path`/${id}`, { reason: options.reason });
  confirm(options, undefined, `revoked enrollment token ${id}`);
}
