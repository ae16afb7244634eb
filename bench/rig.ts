// What the benchmarks run on: Tidegate, its services and simulated agents, all on this machine.
import { parseArgs } from 'node:util';
import { startPrivateServices } from '../test/support/services.js';
import { startStack } from '../test/support/stack.js';
import { stopwatch } from './figures.js';
import { Load } from './load.js';
import { until } from './waiting.js';
import { benchConfig } from './workload.js';

/** A process may hold 20,000 files. */
const PER_GATEWAY = 19_000;

/** Reads a flag such as `--agents` for each default, and ends the process if one makes no sense. */
export function readLoad(defaults) {
  const names = Object.keys(defaults);
  const options = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
  const { values } = parseArgs({ options });
  const load = names.map((name) => [name, Number(values[name] ?? defaults[name])]);
  const [wrong] = load.find(([, value]) => !Number.isInteger(value) || value < 1) ?? [];
  if (wrong === undefined) return Object.fromEntries(load);
  console.error(`✗ Give --${wrong} a whole number from 1.`);
  process.exit(2);
}

/** Its agents join the fleet `bench`, which is also the one meant where no other is named. */
export async function startRig(agents, settings = {}) {
  const services = await startPrivateServices();
  const roles = Array(Math.ceil(agents / PER_GATEWAY)).fill('gateway');
  const stack = await startStack({ services, settings, processes: ['api,worker', ...roles] });
  const { api } = stack;
  const gateways = stack.servers.filter((server) => server.roles === 'gateway');
  const load = new Load();

  const rig = {
    agents,
    stack,
    gateways,
    load,
    /** All that serves: Tidegate, Postgres and Temporal. */
    pids: () => [...stack.servers, services.postgres, services.temporal].map(({ pid }) => pid),
    stats: async (fleet = 'bench') => (await api.get(`/fleets/${fleet}`)).stats,
    /** The sum over all gateways. */
    async metric(name) {
      const values = gateways.map((gateway) => gateway.metric(`tidegate_gateway_${name}`));
      return (await Promise.all(values)).reduce((sum, value) => sum + value, 0);
    },
    /** Returns how many seconds that took. */
    async connectAgents(options = {}) {
      const { token } = await api.post('/enrollment-tokens', { name: 'bench' });
      await api.post('/fleets', { name: 'bench', rules: [{ match: { name: 'sim-*' } }] });
      console.error(`… connecting ${agents} agents`);
      const secondsSince = stopwatch();
      for (const [index, { opampUrl: url }] of gateways.entries()) {
        const count = Math.floor((agents + index) / gateways.length);
        const prefix = index > 0 ? `sim-${index}` : undefined;
        await load.connect({ url, token, count, prefix, ...options });
      }
      await until(async () => (await rig.stats()).healthy === agents);
      const seconds = secondsSince();
      await rig.untilStored();
      return seconds;
    },
    async save(round, fleet = 'bench') {
      const body = benchConfig(round);
      return (await api.post(`/fleets/${fleet}/configs/main/versions`, { body })).id;
    },
    /** Returns the seconds until the last agent has the offer, and until the API shows all applied. */
    async deploy(version) {
      let secondsSince;
      const offered = await load.timeOffers(() => {
        secondsSince = stopwatch();
        return api.post('/fleets/bench/actions/deploy', { version });
      });
      await rig.untilApplied();
      return { offered, applied: secondsSince() };
    },
    /** Returns the rollout as it ended, and how many seconds it took. */
    async rollOut(version) {
      const request = { fleet: 'bench', version, policy: { soak: '0s' } };
      const secondsSince = stopwatch();
      const { id } = await api.post('/rollouts', request);
      let rollout;
      await until(async () => (rollout = await api.get(`/rollouts/${id}`)).endedAt);
      if (rollout.counts.succeeded !== agents) throw new Error(`It ended: ${rollout.reason}`);
      return { rollout, seconds: secondsSince() };
    },
    untilApplied: (fleet) => until(async () => (await rig.stats(fleet)).inSync === agents),
    async untilStored() {
      await until(async () => (await rig.metric('unwritten_reports')) === 0);
      await until(async () => (await rig.metric('unwritten_documents')) === 0);
    },
    untilQuiet: () => load.untilQuiet(rig.pids()),
    async stop() {
      await load.stop();
      await stack.stop();
      await services.stop();
    },
  };
  return rig;
}
