import { existsSync } from 'node:fs';
import { mkdir, readdir, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writePrivate } from '../../system/files.js';
import { startOnPorts } from './ports.js';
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
import { type TemporalBinary, temporalSources } from './temporal-binary.js';
import { KEYWORD_ATTRIBUTES, serverVersionAt, startProbeWorkflow } from './temporal-probe.js';

type Temporal = EmbeddedService & { address: string; uiUrl: string | null };
type TemporalOptions = StartOptions & { ui?: boolean };

const DATABASE_FILE = 'temporal.db';
const UNFINISHED_MARK = 'first-start-unfinished';

/** Uses the Temporal that TEMPORAL_ADDRESS names, or else runs one below `dataDir`. */
export async function startTemporal(options: TemporalOptions): Promise<Temporal> {
  const surroundings = surroundingsOf(options);
  const found = await firstWorking<Temporal | TemporalBinary>(
    'Temporal',
    [
      { name: 'TEMPORAL_ADDRESS', open: () => useOutside(surroundings.env.TEMPORAL_ADDRESS) },
      ...temporalSources(surroundings),
    ],
    'Put the Temporal CLI or micromamba on PATH, or set TEMPORAL_ADDRESS to a running server.',
    surroundings,
  );
  return 'address' in found ? found : runServer(found, options, surroundings);
}

async function useOutside(address: string | undefined): Promise<Temporal> {
  if (!address) throw new Absent('not set');
  const version = await serverVersionAt(address).catch((error) => {
    throw new Unanswered('Temporal', 'TEMPORAL_ADDRESS', error);
  });
  const source = `Temporal ${version} at TEMPORAL_ADDRESS`;
  return { ...outsideService(source), address, uiUrl: null };
}

async function runServer(
  { file, source }: TemporalBinary,
  { dataDir, port: fixedPort, ui = true, disposable = false }: TemporalOptions,
  surroundings: Surroundings,
): Promise<Temporal> {
  await mkdir(join(dataDir, 'temporal'), { recursive: true, mode: 0o700 });
  const folder = await realpath(join(dataDir, 'temporal'));
  const subcommand = ['server', 'start-dev', '--db-filename', join(folder, DATABASE_FILE)];
  const home: ServerHome = {
    name: 'Temporal',
    folder,
    isMainProcess: (command) => command.includes(` ${subcommand.join(' ')} `),
  };
  await stopLeftovers(home, surroundings);

  return startOnPorts(folder, async (choosePort) => {
    await discardUnfinishedDatabase(folder);
    const port = await choosePort('server', fixedPort);
    const uiPort = ui ? await choosePort('ui') : null;
    const address = `${LOOPBACK}:${port}`;
    const uiUrl = uiPort === null ? null : `http://${LOOPBACK}:${uiPort}`;
    const args = [...subcommand, ...serverFlags(port, uiPort), ...storageFlags(disposable)];
    const env = {
      ...envWithout(surroundings.env, /^(TEMPORAL_|DATABASE_URL$)/),
      TEMPORAL_VERSION_CHECK_DISABLED: 'true',
    };

    const server = await startServer(home, { file, args, env }, async (child) => {
      // Until the server prints its address, whatever answers on the port may be a stranger.
      const banner = new RegExp(`server:\\s+\\S+:${port}\\b`, 'i');
      if (!banner.test(await child.output())) throw new Error('it has not printed its address');
      await startProbeWorkflow(address);
      await rm(join(folder, UNFINISHED_MARK), { force: true });
    });
    return { ...server, source, address, uiUrl };
  });
}

function serverFlags(port: number, uiPort: number | null): string[] {
  return [
    `--ip=${LOOPBACK}`,
    `--port=${port}`,
    uiPort === null ? '--headless' : `--ui-port=${uiPort}`,
    ...KEYWORD_ATTRIBUTES.map((name) => `--search-attribute=${name}=Keyword`),
    // The default polling rate adds tens of milliseconds to every step of a workflow.
    '--dynamic-config-value=history.transferProcessorMaxPollRPS=1000',
  ];
}

/** The server commits one change at a time, so the time that a commit takes limits all its work. */
function storageFlags(disposable: boolean): string[] {
  // SQLite's default journal waits for the disk four times in each commit, and this one once.
  const journal = '--sqlite-pragma=journal_mode=WAL';
  if (!disposable) return [journal, '--sqlite-pragma=synchronous=FULL'];
  return [
    journal,
    '--sqlite-pragma=synchronous=OFF',
    // Partitions of a queue without a worker pass its tasks on without end. Data that is kept may
    // have tasks in each, so only disposable data can do with one.
    '--dynamic-config-value=matching.numTaskqueueReadPartitions=1',
    '--dynamic-config-value=matching.numTaskqueueWritePartitions=1',
  ];
}

/**
 * The server lays out its tables only in a file that does not exist yet, so a first start that is
 * cut short would break all later ones. Such a file has never held anyone's workflows.
 */
async function discardUnfinishedDatabase(folder: string): Promise<void> {
  const mark = join(folder, UNFINISHED_MARK);
  if (existsSync(join(folder, DATABASE_FILE)) && !existsSync(mark)) return;
  await writePrivate(mark, '');
  const remains = (await readdir(folder)).filter((name) => name.startsWith(DATABASE_FILE));
  for (const name of remains) await rm(join(folder, name));
}
