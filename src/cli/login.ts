import type { Command } from 'commander';
import type { CallerView } from '../api/views/access.js';
import { Api } from './client.js';
import { baseUrlOf, findServer } from './connect.js';
import { Misuse } from './errors.js';
import { readSecret } from './input.js';
import { readCommand, type ReadOptions } from './options.js';
import { confirm, present, printFields } from './output.js';
import { loginFile, readLogin, removeLogin, saveLogin } from './saved-login.js';
import { say } from './say.js';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export function addLoginCommands(program: Command): void {
  readCommand(program, 'login', 'Check an API token, and save it for the other commands.')
    .option('--url <url>', "the server (default: TIDEGATE_URL, or the last login's)")
    .option('--token-file <file>', 'a file that holds the token (default: a pipe, or a prompt)')
    .action(login);
  program.command('logout').description('Forget the saved login.').action(logout);
  readCommand(program, 'whoami', 'Show which server the commands use, and as whom.').action(whoami);
}

async function login(options: ReadOptions & { url?: string; tokenFile?: string }): Promise<void> {
  const { env } = process;
  const given = options.url ?? (env.TIDEGATE_URL || (await readLogin(env))?.url);
  if (!given) throw new Misuse('No server is named. Add --url https://tidegate.example.com.');
  const url = baseUrlOf(given, '--url');
  const { protocol, hostname } = new URL(url);
  if (protocol === 'http:' && !LOOPBACK.test(hostname)) {
    say.warn(`the token goes to ${url} unencrypted; prefer https`);
  }

  const token = (await readSecret('API token', options.tokenFile)).trim();
  const caller = await new Api({ url, token }).get<CallerView>('/me');
  await saveLogin(env, { url, token });
  confirm(options, caller, `logged in to ${url} as ${caller.name} (${caller.role})`);
  say.detail(`saved in ${loginFile(env)}`);
  if (env.TIDEGATE_URL || env.TIDEGATE_TOKEN) {
    say.warn('TIDEGATE_URL and TIDEGATE_TOKEN come before the saved login; unset them to use it');
  }
}

async function logout(): Promise<void> {
  const existed = await removeLogin(process.env);
  say.done(existed ? 'logged out; the token stays valid until it is revoked' : 'no login is saved');
}

async function whoami(options: ReadOptions): Promise<void> {
  const server = await findServer(process.env, process.cwd());
  present(options, await new Api(server).get<CallerView>('/me'), ({ name, role, owns }) =>
    printFields({
      User: name,
      Role: role,
      Owns: owns.join(', '),
      Server: `${server.url}, from ${server.source}`,
    }),
  );
}
