import { expect, onTestFinished } from 'vitest';
import { SimulatedAgent } from '../../src/dev/simulation/index.js';
import { aConfig, labelOf, offersOf } from './configs.js';
import { showLogsOnFailure, uniqueName } from './stack.js';
import { eventually, workflowReaches } from './until.js';

const QUICK_BACKOFF = { initialMs: 50, maxMs: 300 };

/**
 * A fleet that owns every agent of its own enrollment token. `agents` is a count, or a list of
 * options for simulated agents. `running` is the label of a config to deploy to them first.
 * A concurrent test has to bring its own hooks, as `stack.test`: see `scenarios`.
 */
export async function aFleet(stack, { agents = 0, running, token = {}, ...settings } = {}) {
  const { api } = stack;
  const name = uniqueName('fleet');
  if (!stack.test) showLogsOnFailure(stack);
  const labels = { fleet: name };
  const enrollment = await api.post('/enrollment-tokens', { name, labels, ...token });
  await api.post('/fleets', { name, rules: [{ match: { 'labels.fleet': name } }], ...settings });

  const fleet = {
    name,
    path: `/fleets/${name}`,
    token: enrollment.token,
    tokenId: enrollment.id,
    agents: [],
    get: () => api.get(fleet.path),
    connection: { url: stack.opampUrl, token: enrollment.token, backoff: QUICK_BACKOFF },

    async addAgent(options = {}) {
      const heartbeatMs = options.transport === 'http' ? 100 : undefined;
      const agent = new SimulatedAgent({ ...fleet.connection, heartbeatMs, ...options });
      (stack.test?.onTestFinished ?? onTestFinished)(() => agent.vanish());
      fleet.agents.push(agent);
      await agent.start();
      return agent;
    },
    /** Takes a config's whole text, or a label for `aConfig`. Returns the version's id. */
    async save(config) {
      const body = config.includes('\n') ? config : aConfig(config);
      return (await api.post(`${fleet.path}/configs/main/versions`, { body })).id;
    },
    async deploy(config) {
      const version = await fleet.save(config);
      await api.post(`${fleet.path}/actions/deploy`, { version });
      return version;
    },
    /** Without a soak, unless `policy` has one. */
    async rollOut(config, policy = {}) {
      const request = { fleet: name, version: await fleet.save(config) };
      const created = await api.post('/rollouts', {
        ...request,
        policy: { soak: '0s', ...policy },
      });
      return rolloutHandle(api, created);
    },
    /** Rolls a collector version out, likewise. */
    async upgrade(collectorVersion, policy = {}) {
      const request = { fleet: name, collectorVersion, policy: { soak: '0s', ...policy } };
      return rolloutHandle(api, await api.post('/rollouts', request));
    },
    hasStats: (stats) =>
      eventually(async () => expect((await fleet.get()).stats).toMatchObject(stats)),
    /** Waits until the API shows these fields on the agent, and returns all of it. */
    shows: (agent, fields) =>
      eventually(async () => {
        const shown = await api.get(`/agents/${agent.id}`);
        expect(shown).toMatchObject(fields);
        return shown;
      }),
    everOffered: (label) => fleet.agents.filter((agent) => offersOf(agent).includes(label)),
    running: (label) => fleet.agents.filter((agent) => labelOf(agent.running) === label),
  };

  const specs = Array.isArray(agents) ? agents : Array.from({ length: agents }, () => ({}));
  await Promise.all(specs.map((options) => fleet.addAgent(options)));
  if (running) {
    fleet.version = await fleet.deploy(running);
    await fleet.hasStats({ inSync: specs.length });
  } else {
    // A rollout chooses by health and build, which reach Postgres a moment after the agent does.
    await Promise.all(fleet.agents.map((agent) => reported(api, agent)));
  }
  return fleet;
}

function reported(api, agent) {
  return eventually(async () => {
    const { capabilities, health, build } = await api.get(`/agents/${agent.id}`);
    if (capabilities.includes('ReportsHealth')) expect(health).not.toBeNull();
    if (capabilities.includes('ReportsAvailableComponents')) expect(build).not.toBeNull();
  });
}

export function rolloutHandle(api, { id, version }) {
  const path = `/rollouts/${id}`;
  const rollout = {
    id,
    version,
    path,
    get: () => api.get(path),
    targets: async () => (await api.get(`${path}/targets?limit=1000`)).items,
    act: (action, body = {}) => api.post(`${path}/actions/${action}`, body),
    /** Waits for a state, or for any fields, and returns the whole rollout. */
    reaches: (expected) => workflowReaches(rollout.get, expected),
  };
  return rollout;
}
