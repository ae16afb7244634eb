// What the benchmarks run on: Tidegate, its services and simulated agents, all on this machine.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startPrivateServices } from '../test/support/services.js';
import { startStack } from '../test/support/stack.js';
import { stopwatch } from './figures.js';
import { benchConfig } from './workload.js';

const GENERATOR = new URL('./generator.ts', import.meta.url);
const PATIENCE_MS = 180_000;
/** A process may hold 20,000 files. */
const PER_GATEWAY = 19_000;

/** Reads `--agents` and `--rounds`, and ends the process if they make no sense. */
export function readLoad(defaults, { gateways = 1 } = {}) {
  const { values } = parseArgs({
    options: { agents: { type: 'string' }, rounds: { type: 'string' } },
  });
  const agents = Number(values.agents ?? defaults.agents);
  const rounds = Number(values.rounds ?? defaults.rounds);
  const most = gateways * PER_GATEWAY;
  if (agents >= 1 && agents <= most && rounds >= 1) return { agents, rounds };
  console.error(`✗ Give --agents from 1 to ${most}, and --rounds from 1.`);
  process.exit(2);
}

/** Its agents join the fleet `bench`, which is also the one meant where no other is named. */
export async function startRig(agents, settings = {}) {
  const services = await startPrivateServices();
  const roles = Array(Math.ceil(agents / PER_GATEWAY)).fill('gateway');
  const stack = await startStack({ services, settings, processes: ['api,worker', ...roles] });
  const { api } = stack;
  const gateways = stack.servers.filter((server) => server.roles === 'gateway');
  const stats = async (fleet = 'bench') => (await api.get(`/fleets/${fleet}`)).stats;
  const generators = [];

  async function isEmpty(backlog) {
    const sizes = gateways.map((gateway) => gateway.metric(`tidegate_gateway_${backlog}`));
    return (await Promise.all(sizes)).every((size) => size === 0);
  }

  const rig = {
    stack,
    gateway: gateways[0],
    /** Returns how many seconds that took. */
    async connectAgents() {
      const { token } = await api.post('/enrollment-tokens', { name: 'bench' });
      await api.post('/fleets', { name: 'bench', rules: [{ match: { name: 'sim-*' } }] });
      console.error(`… connecting ${agents} agents`);
      const secondsSince = stopwatch();
      for (const [index, { opampUrl: url }] of gateways.entries()) {
        const count = Math.floor((agents + index) / gateways.length);
        const options = { url, token, count, prefix: index > 0 ? `sim-${index}` : undefined };
        const generator = fork(GENERATOR, [JSON.stringify(options)]);
        generators.push(generator);
        await once(generator, 'message', { signal: AbortSignal.timeout(PATIENCE_MS) });
      }
      await until(async () => (await stats()).healthy === agents);
      const seconds = secondsSince();
      await rig.untilStored();
      return seconds;
    },
    async save(round, fleet = 'bench') {
      const body = benchConfig(round);
      return (await api.post(`/fleets/${fleet}/configs/main/versions`, { body })).id;
    },
    /** Returns once the API shows that all agents have applied it. */
    async deploy(version) {
      await api.post('/fleets/bench/actions/deploy', { version });
      await rig.untilApplied();
    },
    untilApplied: (fleet) => until(async () => (await stats(fleet)).inSync === agents),
    untilStored: () =>
      until(async () => (await isEmpty('unwritten_reports')) && isEmpty('unwritten_documents')),
    async stop() {
      for (const generator of generators) generator.kill();
      await stack.stop();
      await services.stop();
    },
  };
  return rig;
}

export async function until(condition) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`This never came true: ${condition}`);
    await delay(200);
  }
}
