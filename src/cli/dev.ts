import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import type { RolloutView } from '../api/views/rollout.js';
import { DEFAULT_DATA_DIRS, type DevInfo } from '../dev/dev-file.js';
import type { Dev } from '../dev/dev.js';
import { Api } from './client.js';
import { printWelcome } from './dev-welcome.js';
import { reportFailure } from './report.js';
import { say } from './say.js';
import { withServerOptions, type ServerOptions } from './server.js';
import { aborted, shutdownSignal } from './shutdown.js';

interface DevOptions extends ServerOptions {
  dataDir?: string;
  demo?: boolean;
}

/** After this, a start that was interrupted is left to the watchdogs: it may be a long download. */
const START_GRACE_MS = 5000;

export function addDevCommand(program: Command): void {
  const { plain, demo } = DEFAULT_DATA_DIRS;
  withServerOptions(program.command('dev'))
    .description('Run everything on this machine, with a Postgres and a Temporal of its own.')
    .option('--data-dir <folder>', `where data is kept (default: ${plain}, or ${demo} with --demo)`)
    .option('--demo', 'add simulated fleets, and a rollout that waits for approval')
    .action(runDev);
}

async function runDev(options: DevOptions): Promise<void> {
  const shutdown = shutdownSignal();
  const dataDir = resolve(options.dataDir ?? DEFAULT_DATA_DIRS[options.demo ? 'demo' : 'plain']);
  const { Dev } = await import('../dev/dev.js');
  const dev = new Dev({ ...options, dataDir }, say);

  const starting = start(dev, { ...options, dataDir }, shutdown);
  try {
    await Promise.race([starting, aborted(shutdown)]);
    await aborted(shutdown);
    say.step('stopping');
    await Promise.race([starting.catch(() => {}), delay(START_GRACE_MS)]);
  } catch (error) {
    if (!shutdown.aborted) process.exitCode = reportFailure(error);
  }
  await dev.stop();
  if (shutdown.aborted) say.done('stopped');
  // A connection to a server that is down must not keep the process alive.
  process.exit();
}

async function start(
  dev: Dev,
  { dataDir, demo }: DevOptions & { dataDir: string },
  shutdown: AbortSignal,
): Promise<void> {
  const info = await dev.start(shutdown);
  const rollout = demo ? await startDemo(dev, info, shutdown) : undefined;
  shutdown.throwIfAborted();
  await dev.publish(info);
  await printWelcome(info, dataDir, rollout);
}

async function startDemo(
  dev: Dev,
  info: Omit<DevInfo, 'pids'>,
  shutdown: AbortSignal,
): Promise<RolloutView> {
  const { Demo } = await import('../dev/demo/demo.js');
  const api = new Api({ url: info.apiUrl, token: info.adminToken }, shutdown);
  const demo = new Demo(api, { url: info.opampUrl, token: info.enrollmentToken }, shutdown);
  dev.onStop(() => demo.stop());
  say.step(`connecting ${demo.size} simulated agents, and starting a rollout`);
  return demo.start();
}
