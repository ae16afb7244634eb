import type { Settings } from '../settings.js';
import { within } from '../../system/within.js';
import type { AgentProcess } from './agent-process.js';
import { faultAt } from './health-url.js';
import { lastWords, quoting } from './last-words.js';

const POLL_MS = 200;

/** The agent has turned down a reload, and goes on with the config that it had. */
export class ReloadRefused extends Error {}

/** The agent goes on as it was, since it takes this change only at a start. */
export class RestartNeeded extends Error {}

/** Resolves once the agent is up after a start or a reload. Rejects with why it is not. */
export async function comeUp(
  agent: AgentProcess,
  occasion: 'start' | 'reload',
  settings: Settings,
  signal: AbortSignal,
): Promise<void> {
  const { readyLine, startFailedLine } = settings.adapter;
  const { reloadSignal, reloadedLine, reloadFailedLine, needsRestartLine } = settings.adapter;
  const badLines = occasion === 'start' ? [startFailedLine] : [needsRestartLine, reloadFailedLine];
  let badLine: string | undefined;
  let isReady = false;
  let onReloaded = (): void => {};
  const reloaded = new Promise<void>((resolve) => (onReloaded = resolve));
  const announced = new Promise<void>((resolve) => {
    agent.onLine = (line) => {
      if (badLines.some((pattern) => pattern?.test(line))) badLine ??= line;
      if (readyLine?.test(line)) isReady = true;
      if (badLine || isReady) resolve();
      if (reloadedLine?.test(line)) onReloaded();
    };
  });
  const assertRuns = async (): Promise<void> => {
    // A wrapper script around the agent dies of the signal that was meant to reload it.
    if (occasion === 'reload' && agent.endedBy === reloadSignal) throw new RestartNeeded();
    if (!agent.isAlive) throw new Error(await describeEnd(agent));
    if (badLine === undefined) return;
    if (occasion === 'start') {
      await agent.stop(settings.stopMs);
      throw new Error(quoting('The agent failed to start', lastWords(badLine, [agent.launch.cwd])));
    }
    if (needsRestartLine?.test(badLine)) throw new RestartNeeded();
    throw new ReloadRefused(quoting('The agent refused to reload', agent.lastWords()));
  };

  try {
    if (occasion === 'reload' && reloadedLine && agent.logsInfo) {
      // A reload drains what it replaces, which can take as long as a stop.
      await within(settings.stopMs, Promise.race([reloaded, announced, agent.ended]), signal);
    }
    // Also with a health URL: just after a reload, it is the old config that answers there.
    await within(settings.settleMs, Promise.race([announced, agent.ended]), signal);
    // A component that runs in the background can still end the agent just after it is ready.
    if (isReady) await within(settings.afterReadyMs, agent.ended, signal);
    const deadline = performance.now() + settings.startupMs;
    for (;;) {
      await assertRuns();
      const fault =
        settings.healthUrl && (await faultAt(settings.healthUrl, settings.connection.ca));
      if (!fault) return await assertRuns();
      if (performance.now() > deadline) {
        throw new Error(quoting(describeFault(fault), agent.lastWords()));
      }
      await within(POLL_MS, agent.ended, signal);
    }
  } finally {
    agent.onLine = undefined;
  }
}

export async function describeEnd(agent: AgentProcess): Promise<string> {
  return quoting(`The agent ${await agent.ended}`, agent.lastWords());
}

export function describeFault(fault: string): string {
  return `The agent's health check ${fault}`;
}
