import { setTimeout as delay } from 'node:timers/promises';
import { failingMove, plainMove } from './jobs/moves.js';
import { badRollout, gatedRollout, pausedRollout, plainRollout } from './jobs/rollouts.js';
import { deploy } from './jobs/versions.js';
import { LANES, planJobs } from './plan.js';
import { say } from './say.js';

const JOBS = {
  rollout: plainRollout,
  'gated rollout': gatedRollout,
  'paused rollout': pausedRollout,
  'bad rollout': badRollout,
  move: plainMove,
  'failing move': failingMove,
  deploy,
};
const BREATH_MS = 300;

/** Keeps a job in flight in every lane until `isOver()`, and then lets those end. */
export async function work(run, round, isOver) {
  async function workLane(lane) {
    for (const job of planJobs(run.seed, round, lane)) {
      if (job.isOptional && isOver()) return;
      const outcome = await JOBS[job.kind](run, job);
      run.history.jobs.push({ kind: job.kind });
      say(`  ${job.kind}: ${outcome}`);
      await delay(BREATH_MS);
    }
  }
  await Promise.all(LANES.map(workLane));
}
