import { InvalidArgumentError, Option, type Command } from 'commander';
import { ROLES, type RoleName } from '../server/role.js';
import type { SettingFlags } from '../server/settings.js';
import type { Database } from '../store/database.js';
import { readSecret } from './input.js';
import { checkReady } from './ready.js';
import { say } from './say.js';
import { withJsonOutput } from './serve-output.js';
import { aborted, shutdownSignal } from './shutdown.js';

// The server's code is loaded on demand, so that the other commands start quickly.

export interface ServerOptions extends SettingFlags {
  config?: string;
}

type ServeOptions = ServerOptions & { roles: RoleName[] };

interface BootstrapOptions extends ServerOptions {
  name: string;
  ifNoAdmin?: boolean;
  askPassword?: boolean;
  passwordFile?: string;
}

export function addServerCommands(program: Command): void {
  withServerOptions(program.command('serve'))
    .description('Run in production, on the servers that DATABASE_URL and TEMPORAL_ADDRESS name.')
    .addOption(
      new Option('--roles <roles>', 'the roles to run, separated by commas')
        .argParser(parseRoles)
        .default(ROLES, ROLES.join(',')),
    )
    .action((options: ServeOptions) => withJsonOutput((setLevel) => runServer(options, setLevel)));

  withSettingsFile(program.command('migrate'))
    .description('Bring the database up to date. "serve" does this too.')
    .action(({ config }: ServerOptions) =>
      withDatabase(config, () => Promise.resolve(say.done('the database is up to date'))),
    );

  withSettingsFile(program.command('bootstrap'))
    .description('Make an admin straight in the database, with a new API token or a password.')
    .option('--name <name>', 'the user, who is created or promoted', 'admin')
    .option('--ask-password', 'ask for a password to set, and print no token')
    .option('--password-file <file>', 'likewise, from a file, or - for standard input')
    .option('--if-no-admin', 'do nothing if there is an admin already')
    .action(bootstrap);

  program
    .command('ready')
    .description('Exit 0 if the "serve" on this machine is ready, and else 1 with the causes.')
    .option('--port <port>', 'the --port that it was given', parsePort, 8080)
    .action(checkReady);
}

function withSettingsFile(command: Command): Command {
  return command.option('-c, --config <file>', 'a YAML file of settings');
}

export function withServerOptions(command: Command): Command {
  return withSettingsFile(command)
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--port <port>', "the API's port (default: 8080)", parsePort)
    .option('--opamp-port <port>', "the gateway's port (default: 4320)", parsePort)
    .option('--gitops-dir <folder>', 'sync fleets from this folder, as it is on disk')
    .option('--offline', 'make no calls to GitHub for releases')
    .option('--releases-fixtures <folder>', 'read releases and changelogs from a folder instead');
}

async function runServer(options: ServeOptions, setLevel: (level: string) => void): Promise<void> {
  const shutdown = shutdownSignal();
  const { loadSettings } = await import('../server/settings.js');
  const { serve } = await import('../server/serve.js');
  const settings = await loadSettings(options.config, options, process.env);
  setLevel(settings.logLevel);
  const server = await serve(settings, {
    roles: options.roles,
    probePort: options.port !== undefined,
  });
  await aborted(shutdown);
  await server.stop();
  // A connection to a server that is down must not keep the process alive.
  process.exit();
}

async function bootstrap(options: BootstrapOptions): Promise<void> {
  const { config, name, ifNoAdmin, askPassword, passwordFile } = options;
  const wantsPassword = askPassword || passwordFile !== undefined;
  const password = wantsPassword ? await readSecret('password', passwordFile) : undefined;
  const { runAsSystem } = await import('../commands/transaction.js');
  const { bootstrapAdmin, bootstrapPassword, hasAdmin } = await import('../commands/bootstrap.js');

  await withDatabase(config, async (database) => {
    const made = await runAsSystem(database, async (tx): Promise<{ token?: string } | null> => {
      if (ifNoAdmin && (await hasAdmin(tx))) return null;
      if (password === undefined) return { token: await bootstrapAdmin(tx, name, 'bootstrap') };
      await bootstrapPassword(tx, name, password);
      return {};
    });
    if (!made) return say.done('there is an admin already; nothing has changed');
    if (!made.token) return say.done(`${name} is an admin, and can sign in with this password`);
    say.done(`${name} is an admin; this token is shown only now`);
    console.log(made.token);
  });
}

async function withDatabase(
  config: string | undefined,
  work: (database: Database) => Promise<void>,
): Promise<void> {
  const { loadSettings } = await import('../server/settings.js');
  const { connectDatabase } = await import('../server/serve.js');
  const { migrate } = await import('../store/migrate.js');
  const database = await connectDatabase(await loadSettings(config, {}, process.env));
  try {
    for (const name of await migrate(database)) say.done(`ran migration ${name}`);
    await work(database);
  } finally {
    await database.destroy();
  }
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a number from 1 to 65535, or 0 for any free port.');
}

function parseRoles(text: string): RoleName[] {
  const names = text.split(',').map((name) => name.trim());
  const unknown = names.find((name) => !ROLES.some((role) => role === name));
  if (unknown === undefined) return ROLES.filter((role) => names.includes(role));
  throw new InvalidArgumentError(`"${unknown}" is no role. Choose from ${ROLES.join(', ')}.`);
}
