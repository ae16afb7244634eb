import { resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf } from '../domain/errors.js';
import type { Settings } from '../supervisor/settings.js';
import type { TlsFiles } from '../supervisor/tls-files.js';
import type { Supervisor } from '../supervisor/supervisor.js';
import { Misuse } from './errors.js';
import { collect, collectPair, timerOf } from './options.js';
import { say } from './say.js';
import { aborted } from './shutdown.js';

interface SuperviseOptions extends TlsFiles {
  type: string;
  server: string;
  tokenFile: string;
  binary: string;
  configPath: string;
  stateDir: string;
  extraConfig?: string[];
  healthUrl?: string;
  name?: string;
  attribute?: Record<string, string>;
  packages: boolean;
  packageKey?: string;
  validateTimeout: string;
  settle: string;
  afterReady: string;
  startupTimeout: string;
  stopTimeout: string;
  heartbeat: string;
}

/** Listening for SIGUSR1 also keeps Node from opening its debugger on it. */
const FORWARDED = ['SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;
const LAST_OUTPUT_MS = 2000;

export function addSuperviseCommand(program: Command): void {
  program
    .command('supervise')
    .description('Run one agent on this host, on the configs and versions that a server offers.')
    .argument('[args...]', 'after --, more arguments for the agent')
    .option('--type <type>', 'otelcol, vector, telegraf, fluent-bit or refinery', 'otelcol')
    .requiredOption('--server <url>', 'the OpAMP address: a ws, wss, http or https URL')
    .requiredOption('--token-file <file>', 'a file that holds an enrollment token')
    .requiredOption('--binary <path>', "the agent's program, which is never overwritten")
    .requiredOption('--config-path <path>', 'where its config goes; bundles go beside it')
    .requiredOption('--state-dir <folder>', 'for its uid, last good config and installed binaries')
    .option('--extra-config <file>', "a file of the host's, read first; repeatable", collect)
    .option('--health-url <url>', 'answers 2xx while the agent is healthy')
    .option('--ca-file <file>', "PEM certificates to trust in place of the system's")
    .option('--cert-file <file>', 'a PEM client certificate, for a server that wants one')
    .option('--key-file <file>', 'its private key')
    .option('--name <name>', "report this as host.name (default: the host's name)")
    .option('--attribute <key=value>', 'an attribute to report; repeatable', collectPair)
    .option('--no-packages', 'accept no collector versions from the server')
    .option('--package-key <file>', 'install only what this public key has signed')
    .option('--validate-timeout <duration>', "for the agent's validator", '30s')
    .option('--settle <duration>', 'how long it must stay up, unless it says it is ready', '3s')
    .option('--after-ready <duration>', 'how long it must stay up once it has said so', '2s')
    .option('--startup-timeout <duration>', 'after that, for --health-url to answer', '30s')
    .option('--stop-timeout <duration>', 'between SIGTERM and SIGKILL', '30s')
    .option('--heartbeat <duration>', 'between heartbeats, or polls over HTTP', '30s')
    .action(supervise);
}

async function supervise(agentArgs: string[], options: SuperviseOptions): Promise<void> {
  const shutdown = new AbortController();
  let supervisor: Supervisor | undefined = undefined;
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => shutdown.abort());
  for (const name of FORWARDED) process.on(name, () => supervisor?.forward(name));

  const settings = await settingsOf(agentArgs, options).catch((error: unknown) => {
    throw new Misuse(messageOf(error));
  });
  const { Supervisor } = await import('../supervisor/supervisor.js');
  supervisor = await Supervisor.open(settings, shutdown.signal);
  say.step(`supervising ${settings.binary} for ${new URL(options.server).host}`);
  try {
    await supervisor.start();
    await aborted(shutdown.signal);
  } finally {
    shutdown.abort();
    await supervisor.close();
  }
  say.done('the agent has stopped');
  // Output that nobody reads would keep the process from ending.
  setTimeout(() => process.exit(), LAST_OUTPUT_MS).unref();
}

async function settingsOf(agentArgs: string[], options: SuperviseOptions): Promise<Settings> {
  const { ADAPTERS } = await import('../supervisor/adapters/index.js');
  const { connectionOf } = await import('../supervisor/connection.js');
  const prepare = await import('../supervisor/prepare.js');
  const { type, name, attribute, extraConfig = [] } = options;

  prepare.assertSupportedHost();
  const adapter = ADAPTERS.get(type);
  if (!adapter) {
    throw new Misuse(`--type cannot be "${type}". Give one of ${[...ADAPTERS.keys()].join(', ')}.`);
  }
  const heartbeatMs = await timerOf(options.heartbeat, '--heartbeat');
  const connection = connectionOf({ ...options, heartbeatMs }, say);
  const binary = prepare.findBinary(options.binary);
  const configPath = await prepare.prepareConfigPath(options.configPath);
  const extras = extraConfig.map((file) => prepare.findExtraConfig(file, configPath));
  return {
    type,
    adapter,
    connection,
    binary,
    configPath,
    extraConfigs: await Promise.all(extras),
    stateDir: resolve(options.stateDir),
    agentArgs,
    env: prepare.agentEnvironment(connection.token),
    attributes: prepare.checkAttributes({ ...attribute, ...(name && { 'host.name': name }) }),
    healthUrl: prepare.checkHealthUrl(options.healthUrl),
    acceptsPackages: type === 'otelcol' && options.packages,
    packageKey: await prepare.readPackageKey(options.packageKey),
    validateMs: await timerOf(options.validateTimeout, '--validate-timeout'),
    settleMs: await timerOf(options.settle, '--settle'),
    afterReadyMs: await timerOf(options.afterReady, '--after-ready'),
    startupMs: await timerOf(options.startupTimeout, '--startup-timeout'),
    stopMs: await timerOf(options.stopTimeout, '--stop-timeout'),
    log: say,
  };
}
