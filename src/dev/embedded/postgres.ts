import { chmod, mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { type PortChooser, startOnPorts } from './ports.js';
import { type Account, chooseAccount, handOver } from './postgres-account.js';
import { type PostgresBinaries, postgresSources } from './postgres-binaries.js';
import {
  clearStaleLock,
  clusterIn,
  clusterNameOf,
  createCluster,
  majorOf,
  readPassword,
  readPostmasterFile,
  SUPERUSER,
} from './postgres-cluster.js';
import { type ServerHome, startServer, stopLeftovers } from './server.js';
import {
  type EmbeddedService,
  envWithout,
  LOOPBACK,
  outsideService,
  type StartOptions,
  type Surroundings,
  surroundingsOf,
} from './service.js';
import { Absent, firstWorking, Unanswered } from './sources.js';

type Postgres = EmbeddedService & { url: string };

/** Binaries that have proved to work here, with a cluster that they can open. */
interface Prepared extends PostgresBinaries {
  account: Account;
}

const DATABASE = 'tidegate';
const CONNECT_TIMEOUT_MS = 10_000;

/** Uses the Postgres that DATABASE_URL names, or else runs one below `dataDir`. */
export async function startPostgres(options: StartOptions): Promise<Postgres> {
  const surroundings = surroundingsOf(options);
  const major = await majorOf(join(options.dataDir, 'postgres'));
  const wanted = major === null ? 'Postgres' : `Postgres ${major}`;
  const reason = major === null ? '' : `The data in ${options.dataDir} needs ${wanted}. `;
  const install =
    major === null
      ? '"apt install postgresql" or "brew install postgresql"'
      : `"apt install postgresql-${major}" or "brew install postgresql@${major}"`;

  const found = await firstWorking<Postgres | Prepared>(
    wanted,
    [
      { name: 'DATABASE_URL', open: () => useOutside(surroundings.env.DATABASE_URL) },
      ...(await postgresSources(major, surroundings)).map((source) => ({
        name: source.name,
        open: async () => prepare(options.dataDir, await source.open(), surroundings),
      })),
    ],
    `${reason}Install it with ${install}, or set DATABASE_URL to a running server.`,
    surroundings,
  );
  if ('url' in found) return found;

  const folder = await ownFolder(options.dataDir);
  return startOnPorts(folder, (choosePort) =>
    runServer(folder, found, choosePort, options, surroundings),
  );
}

async function useOutside(url: string | undefined): Promise<Postgres> {
  if (!url) throw new Absent('not set');
  const version = await withClient({ connectionString: url }, async (client) => {
    const { rows } = await client.query<{ server_version: string }>('SHOW server_version');
    return rows[0]?.server_version.split(' ')[0];
  }).catch((error) => {
    throw new Unanswered('Postgres', 'DATABASE_URL', error);
  });
  return { ...outsideService(`Postgres ${version} at DATABASE_URL`), url };
}

async function prepare(
  dataDir: string,
  binaries: PostgresBinaries,
  surroundings: Surroundings,
): Promise<Prepared> {
  const folder = await ownFolder(dataDir);
  const env = serverEnv(surroundings);
  const program = join(binaries.folder, 'postgres');
  const account = await chooseAccount({ folder, cluster: clusterIn(folder), program }, env);
  if ((await majorOf(folder)) === null) await createCluster(folder, binaries.folder, account, env);
  return { ...binaries, account };
}

async function runServer(
  folder: string,
  { folder: binFolder, source, account }: Prepared,
  choosePort: PortChooser,
  { port: fixedPort, disposable }: StartOptions,
  surroundings: Surroundings,
): Promise<Postgres> {
  const clusterName = await clusterNameOf(folder);
  const home: ServerHome = {
    name: 'Postgres',
    folder,
    isMainProcess: (command) => command.endsWith(` -c cluster_name=${clusterName}`),
    isHelperProcess: (command) => command.startsWith(`postgres: ${clusterName}: `),
  };
  await stopLeftovers(home, surroundings);
  await clearStaleLock(folder);
  await handOver(clusterIn(folder), account.owner);

  const password = await readPassword(folder);
  const port = await choosePort('server', fixedPort);
  const settings = [
    `listen_addresses=${LOOPBACK}`,
    `port=${port}`,
    'unix_socket_directories=',
    'max_connections=200',
    ...(disposable ? ['fsync=off'] : []),
    `cluster_name=${clusterName}`,
  ];
  const command = account.run({
    file: join(binFolder, 'postgres'),
    args: ['-D', clusterIn(folder), ...settings.flatMap((setting) => ['-c', setting])],
    env: serverEnv(surroundings),
  });

  const origin = `postgres://${SUPERUSER}:${encodeURIComponent(password)}@${LOOPBACK}:${port}`;
  const server = await startServer(home, command, async (child) => {
    // Until the server says so itself, whatever answers on the port may be a stranger.
    const { pid, ready } = await readPostmasterFile(folder);
    if (pid !== child.pid || !ready) throw new Error('it is still starting');
    await withClient({ connectionString: `${origin}/postgres`, ssl: false }, ensureDatabase);
  });
  return { ...server, source, url: `${origin}/${DATABASE}` };
}

async function ensureDatabase(client: pg.Client): Promise<void> {
  const found = await client.query('SELECT FROM pg_database WHERE datname = $1', [DATABASE]);
  if (found.rowCount === 0) await client.query(`CREATE DATABASE ${DATABASE}`);
}

async function withClient<Result>(
  config: pg.ClientConfig,
  use: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const client = new pg.Client({ ...config, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  // A lost connection also fails the query in flight, and is reported there.
  client.on('error', () => {});
  try {
    await client.connect();
    return await use(client);
  } finally {
    await client.end();
  }
}

async function ownFolder(dataDir: string): Promise<string> {
  const folder = join(dataDir, 'postgres');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  // Under root the server may be another account, which has to pass through here.
  if (process.geteuid?.() === 0) await chmod(folder, 0o711);
  return realpath(folder);
}

function serverEnv({ env }: Surroundings): NodeJS.ProcessEnv {
  return { ...envWithout(env, /^(PG|LC_|LANG|DATABASE_URL$)/), LC_ALL: 'C' };
}
