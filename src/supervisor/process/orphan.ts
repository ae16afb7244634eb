import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { birthOf } from '../../system/processes.js';
import { conflict } from '../../domain/errors.js';
import type { Settings } from '../settings.js';
import type { StateDirectory } from '../state.js';
import { signalGroup } from './group.js';

const RECORD = 'process.json';
const POLL_MS = 25;
const AFTER_KILL_MS = 10_000;

/** `birth` tells the agent from a later process that has its pid. */
const recordSchema = z.object({ pid: z.int().min(2), birth: z.string().nullable() });
type Recorded = z.infer<typeof recordSchema>;

export async function recordProcess(state: StateDirectory, pid: number): Promise<void> {
  await state.write(RECORD, { pid, birth: await birthOf(pid) } satisfies Recorded);
}

/** Stops the agent that a killed supervisor has left running. */
export async function stopOrphan(state: StateDirectory, { stopMs, log }: Settings): Promise<void> {
  const orphan = await state.read(RECORD, recordSchema);
  if (!orphan || !(await isAlive(orphan))) return;
  log.step(`stopping the agent (pid ${orphan.pid}) that an earlier run left behind`);
  signalGroup(orphan.pid, 'SIGTERM');
  await endsWithin(orphan, stopMs);
  signalGroup(orphan.pid, 'SIGKILL');
  if (await endsWithin(orphan, AFTER_KILL_MS)) return;
  throw conflict(
    'orphan_survives',
    `The agent of an earlier run (pid ${orphan.pid}) cannot be stopped.`,
    'Stop it yourself, then start the supervisor again.',
  );
}

async function isAlive({ pid, birth }: Recorded): Promise<boolean> {
  return birth !== null && birth === (await birthOf(pid));
}

async function endsWithin(orphan: Recorded, millis: number): Promise<boolean> {
  const deadline = performance.now() + millis;
  while (await isAlive(orphan)) {
    if (performance.now() > deadline) return false;
    await delay(POLL_MS);
  }
  return true;
}
