import { setTimeout as delay } from 'node:timers/promises';
import { follow } from './follow.js';
import { save } from './versions.js';

const SOAK_MS = 3000;
/** Longer than any agent stays away by itself, and short enough for a few faults to outlast. */
const TIMEOUTS = { applyTimeout: '60s', offlineGrace: '60s' };
/** How long a person takes, in which a rollout that does not wait would give itself away. */
const HESITATION_MS = [1000, 4000];

export function plainRollout(run, job) {
  return rollOut(run, job, {});
}

export function badRollout(run, job) {
  return rollOut(run, job, { directive: job.random.pick(['fail', 'crash', 'crashLoop']) });
}

export function gatedRollout(run, job) {
  return rollOut(run, job, { gate: job.random.pick([2, 3]), attend: approveWhenAsked });
}

export function pausedRollout(run, job) {
  return rollOut(run, job, { attend: pauseAndResume });
}

async function rollOut(run, { fleet, random }, { directive, gate, attend }) {
  const { id: version, label, isBad } = await save(run, fleet, directive);
  // Waves go by ring, so the earliest wave of each agent is known without asking Tidegate.
  const waves = [{ match: { ring: '1' } }, { match: { ring: '2' } }, { size: '100%' }];
  if (gate) waves[gate - 1].approval = true;
  const maxConcurrent = random.pick(['100%', '100%', '50%']);
  const policy = { ...TIMEOUTS, waves, maxConcurrent, soak: `${SOAK_MS}ms` };

  const started = await run.requester.change('rollout.start', '/rollouts', {
    fleet,
    version,
    policy,
  });
  const rollout = { id: started.body.id, label, isBad, gate, soakMs: SOAK_MS };
  run.history.rollouts.push(rollout);
  const path = `/rollouts/${rollout.id}`;

  await attend?.(run, path, rollout, random);
  const { state } = await follow(run, path);
  if (state === 'completed') run.history.defaults[fleet] = { id: version, label };
  return `${label} is ${state}`;
}

async function approveWhenAsked(run, path, rollout, random) {
  const { endedAt, wave } = await follow(run, path, ({ state }) => state === 'waiting_approval');
  if (endedAt) return;
  await delay(random.between(...HESITATION_MS));
  rollout.approvedAt = Date.now();
  await run.reviewer.change('rollout.approve', `${path}/actions/approve`, { wave });
}

async function pauseAndResume(run, path, rollout, random) {
  const wave = random.pick([1, 2]);
  await follow(run, path, (shown) => shown.waves[wave - 1].state !== 'pending');
  try {
    const { ackedAt } = await run.requester.change('rollout.pause', `${path}/actions/pause`);
    await delay(SOAK_MS + random.between(...HESITATION_MS));
    rollout.pause = { from: ackedAt, to: Date.now() };
  } catch (error) {
    // It may have ended while no API answered.
    if (error.code === 'wrong_state') return;
    throw error;
  }
  await run.requester.change('rollout.resume', `${path}/actions/resume`);
}
