import type { Settings } from '../settings.js';
import { within } from '../within.js';
import type { AgentProcess } from './agent-process.js';
import { faultAt } from './health-url.js';
import { quoting } from './last-words.js';

const POLL_MS = 200;

/** The agent has turned down a reload, and goes on with the config that it had. */
export class ReloadRefused extends Error {}

/** Resolves once the agent is up after a start or a reload. Rejects with why it is not. */
export async function comeUp(
  agent: AgentProcess,
  occasion: 'start' | 'reload',
  settings: Settings,
  signal: AbortSignal,
): Promise<void> {
  const { readyLine, reloadFailedLine } = settings.adapter;
  let isRefused = false;
  const announced = new Promise<void>((resolve) => {
    agent.onLine = (line) => {
      if (occasion === 'reload' && reloadFailedLine?.test(line)) isRefused = true;
      if (isRefused || readyLine?.test(line)) resolve();
    };
  });
  const assertRuns = async (): Promise<void> => {
    if (!agent.isAlive) throw new Error(await describeEnd(agent));
    if (!isRefused) return;
    throw new ReloadRefused(quoting('The agent refused to reload', agent.lastWords()));
  };

  try {
    // Also with a health URL: just after a reload, it is the old config that answers there.
    await within(settings.settleMs, Promise.race([announced, agent.ended]), signal);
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
