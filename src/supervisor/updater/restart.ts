import { setTimeout as delay } from 'node:timers/promises';
import { faultAt } from '../process/health-url.js';
import { quoting } from '../process/last-words.js';
import { type Collector, findCollectors, isRunning } from './collectors.js';
import { runRestartCommand } from './restart-command.js';
import type { UpdaterSettings } from './settings.js';
import { collectorsLastWords } from './storage.js';

const POLL_MS = 200;
const CAUSE_OF_EXIT = /^(Error|panic|fatal error):/m;
const NOT_UP = 'The collector did not stay up';

/**
 * Restarts the supervisor, and resolves once one new collector has stayed up, and healthy, for the
 * settle time. The first one need not: a starting supervisor runs a collector briefly, to ask it
 * for its version and components.
 */
export async function restartCollector(settings: UpdaterSettings): Promise<void> {
  const before = await findCollectors(settings);
  await runRestartCommand(settings);

  const deadline = performance.now() + settings.startupMs;
  let words = '';
  for (;;) {
    const started = await findSuccessor(before, settings);
    const fault = started ? await watch(started, deadline, settings) : await whyNone(before);
    if (fault === undefined) return;
    words = moreTelling(words, await collectorsLastWords(settings.storage));
    if (performance.now() > deadline) throw new Error(quoting(fault, words));
    await delay(POLL_MS);
  }
}

async function findSuccessor(
  before: Collector[],
  settings: UpdaterSettings,
): Promise<Collector | undefined> {
  const isNew = ({ pid, life }: Collector): boolean =>
    !before.some((old) => old.pid === pid && old.life === life);
  return (await findCollectors(settings)).find((each) => each.runsBinary && isNew(each));
}

/** Nothing if it has settled. */
async function watch(
  collector: Collector,
  deadline: number,
  { healthUrl, connection, settleMs }: UpdaterSettings,
): Promise<string | undefined> {
  let wellSince: number | undefined;
  for (;;) {
    const fault = healthUrl && (await faultAt(healthUrl, connection.ca));
    if (!(await isRunning(collector))) return NOT_UP;
    const now = performance.now();
    if (fault && now > deadline) return `The collector's health check ${fault}`;
    wellSince = fault ? undefined : (wellSince ?? now);
    if (wellSince !== undefined && now - wellSince >= settleMs) return undefined;
    await delay(POLL_MS);
  }
}

/** Each start empties the log, so the latest may not have come to the cause yet. */
function moreTelling(earlier: string, latest: string): string {
  const losesCause = CAUSE_OF_EXIT.test(earlier) && !CAUSE_OF_EXIT.test(latest);
  return latest === '' || losesCause ? earlier : latest;
}

async function whyNone(before: Collector[]): Promise<string> {
  const stillRunning = await Promise.all(before.map(isRunning));
  return stillRunning.includes(true)
    ? "The updater's --restart-command left the collector as it was"
    : NOT_UP;
}
