import { distinct } from '../collections.js';
import { compileSelector, type Subject } from '../selector/match.js';
import { countOf, type WaveSpec } from './policy.js';

export interface Member extends Subject {
  online: boolean;
  healthy: boolean | null;
  /** Build, operating system and architecture: agents that share it run the same binary. */
  platform: string;
}

export type Selection<Agent> =
  | { kind: 'agents'; agents: Agent[] }
  /** It has members, but none is online. */
  | { kind: 'offline'; members: number }
  | { kind: 'nobody' };

/** An order that differs by rollout, so that the same agents do not always go first. */
export function inOrderOf<Agent extends { id: string }>(
  rolloutId: string,
  agents: Agent[],
): Agent[] {
  const seed = scramble(0, rolloutId);
  return agents
    .map((agent) => ({ agent, rank: scramble(seed, agent.id) }))
    .sort((left, right) => left.rank - right.rank || (left.agent.id < right.agent.id ? -1 : 1))
    .map(({ agent }) => agent);
}

/** A multiply and shift for each character. It has to be quick, not secret. */
function scramble(seed: number, text: string): number {
  let state = seed;
  for (let index = 0; index < text.length; index++) {
    state = Math.imul(state ^ text.charCodeAt(index), 0x5bd1e995);
    state ^= state >>> 15;
  }
  return state;
}

/** Chooses a wave's agents from `waiting`. Those that earlier waves have `taken` count as done. */
export function selectWave<Agent extends Member>(
  spec: WaveSpec,
  waiting: Agent[],
  taken: Agent[],
): Selection<Agent> {
  const matches = compileSelector(spec.match ?? {});
  const pool = waiting.filter(matches);
  const earlier = taken.filter(matches);
  const online = pool.filter((agent) => agent.online);
  // Shares are of those online, or a fleet full of stale records would get all at once.
  const agents = pick(spec, online.length > 0 ? online.toSorted(healthyFirst) : pool, earlier);
  if (agents.length === 0) return { kind: 'nobody' };
  return online.length > 0 ? { kind: 'agents', agents } : { kind: 'offline', members: pool.length };
}

function pick<Agent extends Member>({ size }: WaveSpec, pool: Agent[], earlier: Agent[]): Agent[] {
  if (size === undefined) return pool;
  if (size === 'canary') return coverPlatforms(pool, earlier);
  const total = countOf(size, pool.length + earlier.length, Math.ceil);
  return pool.slice(0, Math.max(0, total - earlier.length));
}

function coverPlatforms<Agent extends Member>(pool: Agent[], earlier: Agent[]): Agent[] {
  const covered = new Set(earlier.map((agent) => agent.platform));
  const canaries: Agent[] = [];
  for (const agent of pool) {
    if (!covered.has(agent.platform)) canaries.push(agent);
    covered.add(agent.platform);
  }
  return canaries;
}

function healthyFirst(left: Member, right: Member): number {
  const rank = ({ healthy }: Member): number => (healthy === null ? 1 : healthy ? 0 : 2);
  return rank(left) - rank(right);
}

export interface PlannedWave {
  number: number;
  agents: number;
  approval: boolean;
}

/**
 * How the waves would fall if nobody came or went. A dropped wave hands on its approval, though the
 * last still asks for it if promotion is to reach agents that no wave admits.
 */
export function planWaves(
  specs: WaveSpec[],
  members: Member[],
  { leavesOut = false, earlier = [] }: { leavesOut?: boolean; earlier?: Member[] } = {},
): PlannedWave[] {
  const taken = new Set(earlier);
  let handedOn = false;
  return specs.map((spec, index) => {
    const waiting = members.filter((member) => !taken.has(member));
    const selection = selectWave(spec, waiting, [...taken]);
    const agents = selection.kind === 'agents' ? selection.agents : [];
    for (const agent of agents) taken.add(agent);
    const needsApproval = handedOn || (spec.approval ?? false);
    const precedesSpread = leavesOut && index === specs.length - 1;
    handedOn = needsApproval && selection.kind === 'nobody' && !precedesSpread;
    return { number: index + 1, agents: agents.length, approval: needsApproval && !handedOn };
  });
}

/** Whether `override` has fewer approvals than `original`, or lets more agents pass before one. */
export function weakensApproval(
  original: WaveSpec[],
  override: WaveSpec[],
  members: Member[],
): boolean {
  // Offline members may or may not be back by the time that their wave starts.
  const everyone = members.map((member) => ({ ...member, online: true }));
  return [members, everyone].some((present) => {
    const theirs = agentsBeforeApprovals(override, present);
    return agentsBeforeApprovals(original, present).some(
      (allowed, index) => (theirs[index] ?? Infinity) > allowed,
    );
  });
}

function agentsBeforeApprovals(specs: WaveSpec[], members: Member[]): number[] {
  const counts: number[] = [];
  let reached = 0;
  for (const wave of planWaves(specs, members)) {
    if (specs[wave.number - 1]?.approval) counts.push(reached);
    reached += wave.agents;
  }
  // The approval of a dropped wave merges with that of the next.
  return distinct(counts);
}
