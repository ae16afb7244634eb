import { handshakeRemedy } from '../domain/access/handshake.js';
import { DomainError, messageOf } from '../domain/errors.js';
import { openDatabase, type Database } from '../store/database.js';
import { migrate } from '../store/migrate.js';
import { authorityOf, closeServer, listenOn } from './listen.js';
import { createLogger } from './logger.js';
import { checkCertificates, createPortServer } from './port-server.js';
import { Probes } from './probes.js';
import { ProcessMetrics } from './process-metrics.js';
import type { RoleContext, RoleName, RunningRole } from './role.js';
import { required, type Settings } from './settings.js';
import { Teardown } from './teardown.js';
import { schemeOf, type PortName } from './tls-settings.js';

// Loaded on demand, so that a gateway does not carry the worker's or the API's libraries.
const STARTERS: Record<RoleName, (context: RoleContext) => Promise<RunningRole>> = {
  api: async (context) => (await import('../api/api.js')).startApi(context),
  gateway: async (context) => (await import('../gateway/gateway.js')).startGateway(context),
  worker: async (context) => (await import('../worker/worker.js')).startWorker(context),
};

export interface RunningServer {
  ports: Partial<Record<RoleName, number>>;
  stop(): Promise<void>;
}

interface ServeOptions {
  roles: readonly RoleName[];
  /** Without the api role, also answer the probes on `settings.port`. */
  probePort?: boolean;
  isDev?: boolean;
}

export async function serve(settings: Settings, options: ServeOptions): Promise<RunningServer> {
  const log = createLogger(settings.logLevel);
  const probes = new Probes(options.roles, log);
  const metrics = new ProcessMetrics(probes.metrics, settings, log);
  const teardown = new Teardown(log);
  const ports: RunningServer['ports'] = {};
  const databaseUrl = databaseUrlOf(settings);
  await checkCertificates(settings.tls, portsOf(options.roles));
  let started = false;
  probes.require('start', () => {
    if (!started) throw new Error('Not all roles are running.');
  });

  try {
    // First, so that they also answer during a migration, and until a drain has ended.
    if (options.probePort && !options.roles.includes('api')) {
      await serveProbes({ settings, log, probes }, teardown);
    }
    for (const role of options.roles) {
      const database = await connectDatabase(settings);
      teardown.add(() => database.destroy());
      if (role === options.roles[0]) await migrate(database);
      metrics.watch(role, database);
      const running = await STARTERS[role]({
        settings,
        database,
        databaseUrl,
        log: log.child({ role }),
        probes,
        publicUrl: publicUrlOf(settings, ports.api),
        isDev: options.isDev ?? false,
      });
      teardown.add(() => running.stop());
      ports[role] = running.port;
    }
  } catch (error) {
    await teardown.run();
    throw error;
  }

  started = true;
  log.info({ roles: options.roles, ports }, 'Tidegate is ready.');
  return {
    ports,
    stop() {
      started = false;
      return teardown.run();
    },
  };
}

function portsOf(roles: readonly RoleName[]): PortName[] {
  const ports: PortName[] = [];
  if (roles.includes('api')) ports.push('api');
  if (roles.includes('gateway')) ports.push('opamp');
  return ports;
}

export function publicUrlOf({ publicUrl, tls, host, port }: Settings, apiPort = port): string {
  return publicUrl ?? `${schemeOf(tls, 'api')}://${authorityOf(host, apiPort)}`;
}

function databaseUrlOf({ database }: Settings): string {
  return required(database.url, 'DATABASE_URL', 'postgres://user:password@localhost/tidegate');
}

export async function connectDatabase(settings: Settings): Promise<Database> {
  const url = databaseUrlOf(settings);
  try {
    return await openDatabase(url, settings.database.poolSize);
  } catch (error) {
    const remedy = handshakeRemedy(error, 'as sslrootcert in the URL');
    throw new DomainError({
      kind: 'unavailable',
      code: 'database_unavailable',
      message: `Cannot connect to Postgres: ${messageOf(error)}.`,
      remedy: remedy ?? 'Check DATABASE_URL, and that the server runs and the database exists.',
    });
  }
}

async function serveProbes(
  context: Pick<RoleContext, 'settings' | 'log' | 'probes'>,
  teardown: Teardown,
): Promise<void> {
  const { settings, probes } = context;
  const server = await createPortServer(context, 'probes', {}, (request, response) => {
    if (!probes.answer(request, response)) response.writeHead(404).end();
  });
  await listenOn(server, settings, '--port');
  teardown.add(() => closeServer(server));
}
