import { Option, type Command } from 'commander';
import { findRunningDev } from '../dev/dev-file.js';
import { messageOf } from '../domain/errors.js';
import { counted } from '../domain/text.js';
import type { ConnectionOptions } from '../opamp/client.js';
import type { TlsFiles } from '../supervisor/tls-files.js';
import { Failure, Misuse } from './errors.js';
import { hint } from './hint.js';
import { readSecret } from './input.js';
import { collectPair, millisOf, parseCount, timeoutSignal } from './options.js';
import { say } from './say.js';
import { aborted, shutdownSignal } from './shutdown.js';

interface SimulateOptions extends TlsFiles {
  server?: string;
  token?: string;
  tokenFile?: string;
  count: number;
  transport?: 'websocket' | 'http';
  prefix?: string;
  attribute?: Record<string, string>;
  packages?: boolean;
  heartbeat?: string;
  duration?: string;
  connectTimeout: string;
}

const DIRECTIVES = `
A comment in a config tells simulated agents what to make of it:
  # simulate: fail TEXT    reject it with that error
  # simulate: crash TEXT   apply it, then turn unhealthy
  # simulate: crashLoop    apply it, then keep restarting
  # simulate: hang         never finish applying it
  # simulate: ignore       never answer`;

export function addSimulateCommand(program: Command): void {
  program
    .command('simulate')
    .description(`Run simulated collectors against any OpAMP server, until Ctrl-C.\n${DIRECTIVES}`)
    .summary('Run simulated collectors against any OpAMP server.')
    .option('--server <url>', 'a ws, wss, http or https URL (default: a running "tidegate dev")')
    .addOption(new Option('--token <token>', 'an enrollment token').conflicts('tokenFile'))
    .option('--token-file <file>', 'a file that holds the token, or - for standard input')
    .option('--ca-file <file>', "PEM certificates to trust in place of the system's")
    .option('--cert-file <file>', 'a PEM client certificate, for a server that wants one')
    .option('--key-file <file>', 'its private key')
    .option('--count <count>', 'how many agents', parseCount, 10)
    .addOption(
      new Option('--transport <kind>', "in place of the URL's own").choices(['websocket', 'http']),
    )
    .option('--prefix <text>', 'name the hosts sim-PREFIX-0001 and so on')
    .option('--attribute <key=value>', 'an attribute that all report; repeatable', collectPair)
    .option('--packages', 'accept packages, and report their version without downloading them')
    .option('--heartbeat <duration>', 'between heartbeats, or polls over HTTP (default: 30s)')
    .option('--duration <duration>', 'stop this long after all have connected')
    .option('--connect-timeout <duration>', "how long to wait for the server's answer", '30s')
    .action(simulate);
}

async function simulate(options: SimulateOptions): Promise<void> {
  const { count, transport, prefix, attribute: attributes, heartbeat, duration } = options;
  const connectTimeoutMs = await millisOf(options.connectTimeout, '--connect-timeout');
  const heartbeatMs = heartbeat ? await millisOf(heartbeat, '--heartbeat') : undefined;
  // A mistyped duration is refused before anything connects.
  await timeoutSignal(duration, '--duration');
  const { url, token } = await targetOf(options);
  const tls = await tlsOf(url, options);
  const { startSimulation } = await import('../dev/simulation/index.js');
  const signal = shutdownSignal();
  const agents = counted(count, 'simulated agent');

  say.step(`connecting ${agents} to ${url}`);
  const connection = { url, token, transport, heartbeatMs, connectTimeoutMs, onError: warnOnce() };
  const simulation = await startSimulation({
    ...connection,
    ...tls,
    count,
    prefix,
    attributes,
    installs: options.packages ? () => 'install' : undefined,
    signal,
  }).catch((error) => {
    if (!signal.aborted) throw new Failure(`The agents cannot connect. ${messageOf(error)}`);
  });
  if (!simulation) return;
  say.done(`${agents} connected; ${duration ? `stopping in ${duration}` : 'Ctrl-C stops them'}`);

  // Neither signals nor the timeout keep a process alive by themselves.
  const keepAlive = setInterval(() => {}, 60_000);
  await Promise.race([aborted(signal), aborted(await timeoutSignal(duration, '--duration'))]);
  clearInterval(keepAlive);
  await simulation.stop();
  say.done(`${agents} stopped`);
}

async function targetOf(options: SimulateOptions): Promise<{ url: string; token?: string }> {
  const { server, tokenFile } = options;
  const token = tokenFile ? (await readSecret('token', tokenFile)).trim() : options.token;
  if (server !== undefined) {
    if (/^(wss?|https?):\/\//.test(server) && URL.canParse(server)) return { url: server, token };
    throw new Misuse('--server is not an OpAMP URL. Write it like ws://127.0.0.1:4320/v1/opamp.');
  }
  const dev = await findRunningDev(process.env, process.cwd());
  if (dev) return { url: dev.opampUrl, token: token ?? dev.enrollmentToken };
  throw new Failure('No "tidegate dev" is running.', [
    `start one with "${hint('dev')}", or pass --server and --token-file`,
  ]);
}

async function tlsOf(url: string, files: TlsFiles): Promise<Partial<ConnectionOptions>> {
  const { tlsOptionsOf } = await import('../supervisor/tls-files.js');
  try {
    const { ca, clientCertificate } = tlsOptionsOf(url, files, say);
    // Read once, and not for each of thousands of agents.
    const pair = clientCertificate?.();
    return { ca, clientCertificate: pair && (() => pair) };
  } catch (error) {
    throw new Misuse(messageOf(error));
  }
}

/** All agents meet the same trouble, again and again. */
function warnOnce(): (error: Error) => void {
  const said = new Set<string>();
  return ({ message }) => {
    if (!said.has(message)) say.warn(message);
    said.add(message);
  };
}
