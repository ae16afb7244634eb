import { resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf } from '../domain/errors.js';
import type { UpdaterSettings } from '../supervisor/updater/settings.js';
import type { TlsFiles } from '../supervisor/tls-files.js';
import { Misuse } from './errors.js';
import { timerOf } from './options.js';
import { say } from './say.js';
import { shutdownSignal } from './shutdown.js';

interface UpdaterOptions extends TlsFiles {
  server: string;
  tokenFile: string;
  binary: string;
  stateDir: string;
  supervisorStorage: string;
  restartCommand: string;
  healthUrl?: string;
  packageKey?: string;
  validateTimeout: string;
  restartTimeout: string;
  startupTimeout: string;
  settle: string;
  heartbeat: string;
}

const UPSTREAM_STORAGE = '/var/lib/otelcol/supervisor';

export function addUpdaterCommand(program: Command): void {
  program
    .command('updater')
    .description('Install collector versions beside the upstream OpAMP supervisor.')
    .requiredOption('--server <url>', 'the OpAMP address: a ws, wss, http or https URL')
    .requiredOption('--token-file <file>', 'a file that holds an enrollment token')
    .requiredOption('--binary <path>', "the supervisor's agent.executable, which is replaced")
    .requiredOption('--state-dir <folder>', 'for its uid, downloads and the previous binary')
    .requiredOption('--restart-command <line>', 'restarts the supervisor; runs without a shell')
    .option('--supervisor-storage <folder>', "the supervisor's storage.directory", UPSTREAM_STORAGE)
    .option('--health-url <url>', 'answers 2xx while the collector is healthy')
    .option('--ca-file <file>', 'PEM certificates of a private CA, for the server and mirrors')
    .option('--cert-file <file>', 'a PEM client certificate, for a server that wants one')
    .option('--key-file <file>', 'its private key')
    .option('--package-key <file>', 'install only what this public key has signed')
    .option('--validate-timeout <duration>', "for the new binary's validator", '30s')
    .option('--restart-timeout <duration>', 'for the restart command', '2m')
    .option('--startup-timeout <duration>', 'after that, for the collector to come up', '30s')
    .option('--settle <duration>', 'how long it must then stay up', '10s')
    .option('--heartbeat <duration>', 'between heartbeats, or polls over HTTP', '30s')
    .action(update);
}

async function update(options: UpdaterOptions): Promise<void> {
  const signal = shutdownSignal();
  const settings = await settingsOf(options).catch((error: unknown) => {
    throw new Misuse(messageOf(error));
  });
  const { runUpdater } = await import('../supervisor/updater/updater.js');
  await runUpdater(settings, signal);
  say.done('the updater has stopped');
}

async function settingsOf(options: UpdaterOptions): Promise<UpdaterSettings> {
  if (process.platform !== 'linux') {
    throw new Error('The updater runs only on Linux. Use "tidegate supervise" on this host.');
  }
  const { connectionOf } = await import('../supervisor/connection.js');
  const prepare = await import('../supervisor/prepare.js');
  const { assertReplaceable } = await import('../supervisor/updater/binary-file.js');
  const { parseRestartCommand } = await import('../supervisor/updater/restart-command.js');

  const heartbeatMs = await timerOf(options.heartbeat, '--heartbeat');
  const connection = connectionOf({ ...options, heartbeatMs }, say);
  const binary = prepare.findBinary(options.binary);
  await assertReplaceable(binary);
  return {
    connection,
    binary,
    stateDir: resolve(options.stateDir),
    storage: resolve(options.supervisorStorage),
    restartCommand: parseRestartCommand(options.restartCommand),
    env: prepare.agentEnvironment(connection.token),
    healthUrl: prepare.checkHealthUrl(options.healthUrl),
    packageKey: await prepare.readPackageKey(options.packageKey),
    validateMs: await timerOf(options.validateTimeout, '--validate-timeout'),
    restartMs: await timerOf(options.restartTimeout, '--restart-timeout'),
    startupMs: await timerOf(options.startupTimeout, '--startup-timeout'),
    settleMs: await timerOf(options.settle, '--settle'),
    log: say,
  };
}
