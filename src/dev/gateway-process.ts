import { fork } from 'node:child_process';
import { DomainError } from '../domain/errors.js';
import type { Settings } from '../server/settings.js';
import type { Service } from './keeper.js';

/** The gateway's one message to its parent. */
export type GatewayReport = { ready: true } | { ready: false; cause: string };

const ENTRY = new URL('./gateway-main.js', import.meta.url);
const GRACE_MS = 5000;

/** Runs a gateway in a process of its own, which ends when this one does. */
export async function startGatewayProcess(settings: Settings): Promise<Service> {
  // Detached, so that Ctrl-C reaches only the parent, which stops things in order.
  const child = fork(ENTRY, {
    detached: true,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = new Promise<void>((resolve) => {
    child.once('exit', () => resolve());
    child.on('error', () => resolve());
  });
  const reported = new Promise<GatewayReport>((resolve) => child.once('message', resolve));
  // Not as arguments, where every user of the machine could read the database's password.
  child.send(settings, () => {});

  async function stop(): Promise<void> {
    child.kill('SIGTERM');
    const impatience = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
    await exited;
    clearTimeout(impatience);
  }

  const report = await Promise.race([reported, exited]);
  if (report?.ready) return { pid: child.pid ?? null, exited, stop };
  await stop();
  throw new DomainError({
    kind: 'unavailable',
    code: 'gateway_start_failed',
    message: 'The gateway did not start.',
    remedy: report?.cause ?? 'Its process ended early; look for the cause in the lines above.',
  });
}
