import { setTimeout as delay } from 'node:timers/promises';
import { checkConvergence } from './checks/convergence.js';
import { inflictAll } from './faults.js';
import { work } from './lanes.js';
import { planFaults } from './plan.js';
import { randomOf } from './random.js';
import { readPresent } from './record.js';
import { say } from './say.js';

/** For each of: mending the faults, ending the jobs, and converging. Only a stall takes as long. */
const PATIENCE_MS = 240_000;
const LOOK_EVERY_MS = 1000;

/** Works, churns and inflicts faults all at once, and then lets things come to rest. */
export async function playRound(run, round, { faults: count, agents }) {
  const faults = planFaults(run.seed, round, count);
  let mendedAt;
  const isOver = () => mendedAt !== undefined || run.signal.aborted;
  const churning = run.population.churn(randomOf(run.seed, round, 'churn'), agents, isOver);
  const working = work(run, round, isOver);

  async function inflictAndWait() {
    const lastMs = faults.at(-1)?.atMs ?? 0;
    await inTime(inflictAll(run, faults), lastMs + PATIENCE_MS, () => 'A process did not return.');
    mendedAt = Date.now();
    say('all faults are mended');
    const describeStall = () => ['A job did not end.', ...run.standings.values()].join('\n    ');
    await inTime(working, PATIENCE_MS, describeStall);
  }
  await Promise.all([inflictAndWait(), working, churning]);
  await untilConverged(run);
  say(`round ${round} came to rest ${((Date.now() - mendedAt) / 1000).toFixed(1)} s later`);
}

/** Gives up without a word: the checks then say who is behind. */
export async function untilConverged(run) {
  const deadline = performance.now() + PATIENCE_MS;
  const describe = () => 'The API did not answer.';
  while (performance.now() < deadline) {
    if (checkConvergence(await inTime(readPresent(run), PATIENCE_MS, describe)).length === 0)
      return;
    await delay(LOOK_EVERY_MS);
  }
}

export function inTime(promise, patienceMs, describe) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(describe())), patienceMs);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
