import { conflict, DomainError, messageOf } from '../domain/errors.js';
import { DEFAULT_OPAMP_PATH } from '../opamp/protocol.js';
import { authorityOf } from '../server/listen.js';
import { serve } from '../server/serve.js';
import type { SettingFlags, Settings } from '../server/settings.js';
import { Teardown } from '../server/teardown.js';
import { ensureCredentials } from './credentials.js';
import { rememberLastDev, removeDevFile, writeDevFile, type DevInfo } from './dev-file.js';
import { lockDataDir } from './data-dir.js';
import { startPostgres } from './embedded/postgres.js';
import { startTemporal } from './embedded/temporal.js';
import { startGatewayProcess } from './gateway-process.js';
import { Keeper, type Service } from './keeper.js';
import type { Reporter } from './reporter.js';
import { choosePorts, loadDevSettings } from './settings.js';

interface DevOptions extends SettingFlags {
  /** An absolute path. */
  dataDir: string;
  config?: string;
  demo?: boolean;
}

type ServerName = 'gateway' | 'postgres' | 'temporal';

const TITLES: Record<ServerName, string> = {
  gateway: 'the gateway',
  postgres: 'Postgres',
  temporal: 'Temporal',
};

/** All of Tidegate on one machine. `stop` undoes as much as `start` has done, even if it failed. */
export class Dev {
  private readonly teardown: Teardown;
  private readonly keepers: Partial<Record<ServerName, Keeper>> = {};
  private published: Omit<DevInfo, 'pids'> | undefined;
  private lastWrite: Promise<void> = Promise.resolve();

  constructor(
    private readonly options: DevOptions,
    private readonly say: Reporter,
  ) {
    this.teardown = new Teardown(say);
  }

  async start(signal: AbortSignal): Promise<Omit<DevInfo, 'pids'>> {
    const { dataDir, config } = this.options;
    const written = await loadDevSettings(config, this.options);
    await this.takeDataDir();
    const ports = await choosePorts(dataDir, written);

    signal.throwIfAborted();
    this.say.step(`starting Postgres and Temporal in ${dataDir}`);
    const [database, temporal] = await both(
      this.runPostgres(written.database),
      this.runTemporal(written.temporal),
    );

    signal.throwIfAborted();
    const settings = { ...written, ...ports, database, temporal };
    await both(this.runGateway(settings), this.runApiAndWorker(settings));
    const apiUrl = `http://${authorityOf(settings.host, ports.port)}`;
    const { signInCode, ...tokens } = await ensureCredentials(dataDir, settings);
    return {
      apiUrl,
      signInUrl: `${apiUrl}/sign-in/link?code=${signInCode}`,
      opampUrl: `ws://${authorityOf(settings.host, ports.opampPort)}${DEFAULT_OPAMP_PATH}`,
      temporalUiUrl: temporal.uiUrl ?? null,
      temporalAddress: temporal.address,
      databaseUrl: database.url,
      ...tokens,
    };
  }

  /** Writes dev.json, which tells other programs that all is ready, and keeps it current. */
  async publish(info: Omit<DevInfo, 'pids'>): Promise<void> {
    await rememberLastDev(this.options.dataDir, process.env).catch((error) =>
      this.say.warn(`commands in other folders will need TIDEGATE_DATA_DIR: ${messageOf(error)}`),
    );
    this.published = info;
    this.teardown.add(async () => {
      this.published = undefined;
      await this.lastWrite.catch(() => {});
      await removeDevFile(this.options.dataDir);
    });
    await this.rewriteDevFile();
  }

  /** For what depends on the servers, and so has to stop before them. */
  onStop(step: () => Promise<void>): void {
    this.teardown.add(step);
  }

  stop(): Promise<void> {
    return this.teardown.run();
  }

  private async takeDataDir(): Promise<void> {
    const { dataDir } = this.options;
    const lock = await lockDataDir(dataDir).catch((error) => {
      if (error instanceof DomainError) throw error;
      const message = `Cannot keep data in ${dataDir} (${messageOf(error)}).`;
      throw conflict('unusable_data_dir', message, 'Pass a --data-dir that you can write to.');
    });
    this.teardown.add(() => lock.release());
    await removeDevFile(dataDir);
  }

  private async runPostgres(
    settings: Settings['database'],
  ): Promise<Settings['database'] & { url: string }> {
    const env = { ...process.env, DATABASE_URL: settings.url };
    const options = { dataDir: this.options.dataDir, env, say: this.say.step };
    const postgres = await startPostgres(options);
    this.keep('postgres', postgres, () =>
      startPostgres({ ...options, port: portOf(postgres.url) }),
    );
    this.say.done(postgres.source);
    return { ...settings, url: postgres.url };
  }

  private async runTemporal(
    settings: Settings['temporal'],
  ): Promise<Settings['temporal'] & { address: string }> {
    const env = { ...process.env, TEMPORAL_ADDRESS: settings.address };
    const options = { dataDir: this.options.dataDir, env, say: this.say.step };
    const temporal = await startTemporal(options);
    this.keep('temporal', temporal, () =>
      startTemporal({ ...options, port: portOf(`grpc://${temporal.address}`) }),
    );
    this.say.done(temporal.source);
    return {
      ...settings,
      address: temporal.address,
      uiUrl: settings.uiUrl ?? temporal.uiUrl ?? undefined,
    };
  }

  private async runGateway(settings: Settings): Promise<void> {
    const start = (): Promise<Service> => startGatewayProcess(settings);
    this.keep('gateway', await start(), start);
  }

  private async runApiAndWorker(settings: Settings): Promise<void> {
    const server = await serve(settings, { roles: ['api', 'worker'], isDev: true });
    this.teardown.add(() => server.stop());
  }

  private keep(name: ServerName, running: Service, restart: () => Promise<Service>): void {
    const onRestarted = (): Promise<void> => this.rewriteDevFile();
    const keeper = new Keeper(running, { name: TITLES[name], restart, onRestarted, say: this.say });
    this.keepers[name] = keeper;
    this.teardown.add(() => keeper.stop());
  }

  /** Writes take turns, or two servers that come back together could leave the older pids. */
  private rewriteDevFile(): Promise<void> {
    const pidOf = (name: ServerName): number | null => this.keepers[name]?.current.pid ?? null;
    const write = async (): Promise<void> => {
      if (!this.published) return;
      const pids = {
        dev: process.pid,
        gateway: pidOf('gateway'),
        postgres: pidOf('postgres'),
        temporal: pidOf('temporal'),
      };
      await writeDevFile(this.options.dataDir, { ...this.published, pids });
    };
    this.lastWrite = this.lastWrite.then(write, write);
    return this.lastWrite;
  }
}

/** Waits for both even if one fails, so that the other has been started by the time we stop it. */
async function both<First, Second>(
  first: Promise<First>,
  second: Promise<Second>,
): Promise<[First, Second]> {
  await Promise.allSettled([first, second]);
  return Promise.all([first, second]);
}

function portOf(url: string): number {
  return Number(new URL(url).port);
}
