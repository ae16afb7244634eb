import type { RolloutView } from '../api/views/rollout.js';
import { counted } from '../domain/text.js';
import { path, type Api } from './client.js';
import { Failure } from './errors.js';
import { hint } from './hint.js';
import type { ReadOptions } from './options.js';
import { print, printJson } from './output.js';
import { countsText, failureLines, nextSteps, subjectOf } from './rollout-display.js';
import { say } from './say.js';
import { StatusLine, watch } from './watch.js';

interface Waiting extends ReadOptions {
  /** The end that counts as success. */
  goal: 'completed' | 'rolled_back';
  timeout: AbortSignal;
}

export async function followNewRollout(
  api: Api,
  rollout: RolloutView,
  { json, wait, timeout }: Omit<Waiting, 'goal'> & { wait?: boolean },
): Promise<void> {
  const { id, fleet, sort } = rollout;
  say.done(
    `started rolling out ${sort === 'config' ? 'version ' : ''}${subjectOf(rollout)} to ${fleet}`,
  );
  if (!json) print(id);
  if (wait) return awaitRollout(api, rollout, { goal: 'completed', timeout, json });
  if (json) printJson(rollout);
  say.next(`watch it with "${hint(`rollouts wait ${id}`)}"`);
}

/** Tells a rollout's story as it happens. Returns if it reaches the goal, and otherwise throws. */
export async function awaitRollout(api: Api, first: RolloutView, waiting: Waiting): Promise<void> {
  const status = new StatusLine();
  const narrator = new Narrator(status);
  let rollout = first;
  const hasStopped = await watch(status, waiting.timeout, async () => {
    rollout = await api.until(waiting.timeout).get<RolloutView>(path`/rollouts/${first.id}`);
    narrator.tell(rollout);
    return rollout.endedAt !== null || rollout.state === 'paused';
  });

  if (waiting.json) printJson(rollout);
  if (!hasStopped) throw timedOut(rollout);
  const { id, state, reason, counts, fleet, upgrade } = rollout;
  if (state === 'completed' && waiting.goal === state) {
    // A person can wave a rollout through, and that is no word from an agent.
    if (counts.succeeded === 0) throw unconfirmed(rollout);
    const outcome = upgrade
      ? reason
      : `${countsText(counts)}; ${fleet} now serves ${rollout.version}`;
    say.done(`rollout ${id} completed: ${outcome}`);
    // The policy or a person has accepted these.
    failureLines(rollout.failures).forEach(say.warn);
    return;
  }
  if (state === 'rolled_back') {
    say.done(
      `${counted(counts.restored, 'agent')} back on the ${upgrade ? 'version' : 'config'} from before`,
    );
    if (waiting.goal === state) return;
  }
  const headline = `Rollout ${id} ended as ${state}. ${reason}`;
  const lines = [state === 'paused' ? `Rollout ${id} is paused. ${reason}` : headline];
  throw new Failure([...lines, ...failureLines(rollout.failures)].join('\n'), nextSteps(rollout));
}

function timedOut(rollout: RolloutView): Failure {
  const { id, state, wave, reason } = rollout;
  const standing = `Rollout ${id} was last seen as ${state}, at wave ${wave}, and goes on. ${reason}`;
  const again = `keep watching with "${hint(`rollouts wait ${id}`)}"`;
  return new Failure(`Stopped waiting. ${standing}`, [...nextSteps(rollout), again]);
}

function unconfirmed({ id, counts }: RolloutView): Failure {
  const message = `Rollout ${id} completed, but no agent confirmed it: ${countsText(counts)}.`;
  return new Failure(message, [`see why with "${hint(`rollouts targets ${id}`)}"`]);
}

/** Says each lasting thing once, and leaves what keeps changing to the status line. */
class Narrator {
  private readonly told = new Set<string>();

  constructor(private readonly status: StatusLine) {}

  tell(rollout: RolloutView): void {
    const { state, reason, wave, waves } = rollout;
    for (const each of waves) this.tellOfWave(each, rollout);
    // These wait for something outside Tidegate, which the person watching has to know of.
    const advice = state === 'waiting_approval' || state === 'paused' ? [] : nextSteps(rollout);
    if (rollout.endedAt === null && advice.length > 0) {
      this.once(`${state} ${wave}`, () => advice.forEach(say.next));
    }
    if (state === 'waiting_approval') {
      this.once(`approval of ${wave}`, () => {
        say.warn(`wave ${wave} of ${waves.length} waits for approval`);
        if (rollout.upgrade) say.warn(rollout.upgrade.impact);
        nextSteps(rollout).forEach(say.next);
      });
    } else if (state === 'rolling_back') {
      this.status.show(state, `rolling back: ${countsText(rollout.counts)}`);
    } else if (state === 'running') {
      const counts = waves[wave - 1]?.counts;
      const progress = (counts && countsText(counts)) || reason;
      this.status.show(`wave ${wave}`, `wave ${wave} of ${waves.length}: ${progress}`);
    }
  }

  private tellOfWave(wave: RolloutView['waves'][number], rollout: RolloutView): void {
    const title = `wave ${wave.number} of ${rollout.waves.length}`;
    if (wave.approvedBy) {
      this.once(`${wave.number} approved`, () =>
        say.done(`${title}: approved by ${wave.approvedBy}`),
      );
    }
    const outcome = `${wave.number} ${wave.state}`;
    if (wave.state === 'passed') {
      this.once(outcome, () => say.done(`${title}: ${countsText(wave.counts) || 'passed'}`));
    } else if (wave.state === 'dropped') {
      this.once(outcome, () => say.detail(`${title}: dropped, as it selects no agent`));
    } else if (wave.state === 'failed') {
      this.once(outcome, () => say.failed(`${title} failed`));
    }
  }

  private once(event: string, write: () => void): void {
    if (this.told.has(event)) return;
    this.told.add(event);
    this.status.clear();
    write();
  }
}
