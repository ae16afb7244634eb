import { Option, type Command } from 'commander';
import type { ApiTokenView, UserView } from '../api/views/access.js';
import { clip } from '../domain/text.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { Misuse } from './errors.js';
import { hint } from './hint.js';
import { readSecret } from './input.js';
import { tokenIdOf } from './lookup.js';
import { changeCommand, listCommand, readCommand, timeOf } from './options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from './options.js';
import { confirm, present, presentList, print, printFields, shortTime } from './output.js';
import { say } from './say.js';
import { EXPIRY_HELP, TOKEN_COLUMNS } from './tokens.js';

interface UserOptions extends ChangeOptions {
  role?: string;
  askPassword?: boolean;
  passwordFile?: string;
  clearPassword?: boolean;
}

const ROLES: UserView['role'][] = ['viewer', 'operator', 'admin'];
const GROUPS_WIDTH = 60;

export function addUserCommands(program: Command): void {
  const users = program.command('users').description('Manage users and their API tokens.');
  const role = (): Option => new Option('--role <role>', 'what the user may do').choices(ROLES);
  const clearing = new Option('--clear-password', 'remove the password');

  listCommand(users, 'list', 'List users.').action(list);
  readCommand(users, 'show <user>', 'Show a user.').action(show);
  withPassword(changeCommand(users, 'create <user>', 'Create a user.'))
    .addOption(role().default('viewer'))
    .action(create);
  withPassword(changeCommand(users, 'update <user>', "Change a user's role or password."))
    .addOption(clearing.conflicts(['askPassword', 'passwordFile']))
    .addOption(role())
    .action(update);
  changeCommand(users, 'delete <user>', 'Delete a user, with tokens and ownerships.').action(
    remove,
  );

  const tokens = users.command('tokens').description("Manage a user's API tokens.");
  listCommand(tokens, 'list <user>', "List a user's API tokens.").action(listTokens);
  changeCommand(tokens, 'create <user> <name>', 'Create an API token, and print it.')
    .option('--expires <when>', EXPIRY_HELP)
    .action(createToken);
  changeCommand(tokens, 'revoke <user>', 'Revoke an API token.')
    .argument('<token>', 'its id or name')
    .action(revokeToken);
}

function withPassword(command: Command): Command {
  return command
    .option('--ask-password', 'ask for a password, without showing it')
    .option('--password-file <file>', 'a file that holds the password, or - for standard input');
}

async function passwordOf(options: UserOptions): Promise<string | null | undefined> {
  if (options.clearPassword) return null;
  const isWanted = options.askPassword || options.passwordFile !== undefined;
  return isWanted ? readSecret('password', options.passwordFile) : undefined;
}

function roleOf({ role, disabled }: UserView): string {
  return disabled ? 'disabled' : role;
}

async function list(options: ListOptions): Promise<void> {
  const api = await connect();
  presentList(options, await api.list<UserView>('/users', {}, options.limit), 'users', {
    NAME: (user) => user.name,
    ROLE: roleOf,
    CREATED: (user) => shortTime(user.createdAt),
    SOURCE: (user) => user.source,
    GROUPS: (user) => clip(user.groups.join(', '), GROUPS_WIDTH),
  });
}

async function show(name: string, options: ReadOptions): Promise<void> {
  const api = await connect();
  present(options, await api.get<UserView>(path`/users/${name}`), (user) =>
    printFields({
      Name: user.name,
      Role: roleOf(user),
      Source: user.source,
      ...(user.source === 'oidc' && {
        Issuer: user.issuer,
        Subject: user.subject,
        Groups: user.groups.join(', '),
        'Tokens work until': shortTime(user.confirmedUntil),
      }),
      Created: shortTime(user.createdAt),
    }),
  );
}

async function create(name: string, options: UserOptions): Promise<void> {
  const { role, reason } = options;
  const api = await connect();
  const request = { name, role, password: await passwordOf(options), reason };
  confirm(options, await api.post<UserView>('/users', request), `created ${name}, as ${role}`);
  say.next(`make them a token with "${hint(`users tokens create ${name} NAME`)}"`);
}

async function update(name: string, options: UserOptions): Promise<void> {
  const { role, reason } = options;
  const password = await passwordOf(options);
  if (role === undefined && password === undefined) {
    throw new Misuse('No change is named. Add --role, or one of the password options.');
  }
  const api = await connect();
  const user = await api.patch<UserView>(path`/users/${name}`, { role, password, reason });
  confirm(options, user, `updated ${name}, whose role is ${user.role}`);
}

async function remove(name: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  await api.delete(path`/users/${name}`, { reason: options.reason });
  confirm(options, undefined, `deleted ${name}`);
}

async function listTokens(user: string, options: ListOptions): Promise<void> {
  const api = await connect();
  const page = await api.list<ApiTokenView>(path`/users/${user}/tokens`, {}, options.limit);
  presentList(options, page, 'API tokens', TOKEN_COLUMNS);
}

async function createToken(
  user: string,
  name: string,
  options: ChangeOptions & { expires?: string },
): Promise<void> {
  const expiresAt = await timeOf(options.expires, '--expires', 'ahead');
  const api = await connect();
  const request = { name, expiresAt, reason: options.reason };
  const created = await api.post<ApiTokenView & { token: string }>(
    path`/users/${user}/tokens`,
    request,
  );
  say.done(`created API token ${created.id} for ${user}; it is shown only now`);
  present(options, created, ({ token }) => print(token));
}

async function revokeToken(user: string, token: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  const id = await tokenIdOf(api, path`/users/${user}/tokens`, token);
  await api.delete(path`/users/${user}/tokens/${id}`, { reason: options.reason });
  confirm(options, undefined, `revoked API token ${id} of ${user}`);
}
