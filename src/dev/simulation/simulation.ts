import type { Attributes } from '../../opamp/messages.js';
import { SimulatedAgent, type SimulatedAgentOptions } from './agent.js';
import { BUILDS } from './builds.js';

export interface SimulationOptions extends Omit<
  SimulatedAgentOptions,
  'uid' | 'hostName' | 'attributes'
> {
  count: number;
  /** Hosts are named `sim-<prefix>-0001` and so on, or without a prefix `sim-0001`. */
  prefix?: string;
  /** For all agents, or for each by its index. */
  attributes?: Attributes | ((index: number) => Attributes);
  /** How many agents may be connecting at once. */
  concurrency?: number;
  /** Aborting stops the agents that have started, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface Simulation {
  agents: SimulatedAgent[];
  stop(): Promise<void>;
}

const DEFAULT_CONCURRENCY = 100;

/** Dealt out in turn. As in a real fleet, most hosts are alike. */
const HOSTS = [
  { build: BUILDS.contrib, os: 'linux', arch: 'amd64' },
  { build: BUILDS.contrib, os: 'linux', arch: 'amd64' },
  { build: BUILDS.contrib, os: 'linux', arch: 'arm64' },
  { build: BUILDS.olderContrib, os: 'linux', arch: 'amd64' },
  { build: BUILDS.contrib, os: 'linux', arch: 'amd64' },
  { build: BUILDS.contrib, os: 'windows', arch: 'amd64' },
  { build: BUILDS.contrib, os: 'linux', arch: 'amd64' },
  { build: BUILDS.core, os: 'linux', arch: 'amd64' },
];

/** Resolves when the server has answered every agent. If one cannot start, all are stopped. */
export async function startSimulation(options: SimulationOptions): Promise<Simulation> {
  const { count, concurrency = DEFAULT_CONCURRENCY, signal } = options;
  const agents = Array.from({ length: count }, (_, index) => newAgent(options, index));
  const stop = (): Promise<void> => inTurn(agents, concurrency, (agent) => agent.stop());

  // Agents that are waiting to connect would otherwise hold up the abort.
  const onAbort = (): void => agents.filter((a) => !a.connected).forEach((a) => a.vanish());
  signal?.addEventListener('abort', onAbort);
  try {
    await inTurn(agents, concurrency, async (agent) => {
      signal?.throwIfAborted();
      await agent.start();
    });
    signal?.throwIfAborted();
  } catch (error) {
    await stop();
    throw error;
  } finally {
    signal?.removeEventListener('abort', onAbort);
  }
  return { agents, stop };
}

function newAgent(options: SimulationOptions, index: number): SimulatedAgent {
  const { build, os, arch } = HOSTS[index % HOSTS.length]!;
  const { prefix, attributes } = options;
  const number = String(index + 1).padStart(4, '0');
  return new SimulatedAgent({
    ...options,
    build: options.build ?? build,
    hostName: prefix ? `sim-${prefix}-${number}` : `sim-${number}`,
    attributes: {
      'os.type': os,
      'host.arch': arch,
      ...(typeof attributes === 'function' ? attributes(index) : attributes),
    },
  });
}

/** Rejects at the first failure, and starts no further work after it. */
async function inTurn<T>(
  items: T[],
  limit: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = items.toReversed();
  async function drain(): Promise<void> {
    try {
      for (let item = queue.pop(); item !== undefined; item = queue.pop()) await work(item);
    } finally {
      queue.length = 0;
    }
  }
  await Promise.all(Array.from({ length: Math.max(1, limit) }, drain));
}
