import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFailed } from 'vitest';
import { freePort } from '../../../src/dev/embedded/ports.js';
import { aFolder, aScript } from '../../unit/embedded/support.js';
import { aShell } from '../cli.js';
import { aFleet } from '../fleet.js';
import { eventually, until } from '../until.js';

/** The real agent if `TIDEGATE_TEST_<TYPE>` names one, else its stand-in. */
export function programOf(type) {
  const real = process.env[`TIDEGATE_TEST_${type.replace('-', '_').toUpperCase()}`];
  if (real) return real;
  const folder = aFolder();
  const standIn = fileURLToPath(new URL(`../stand-ins/${type}.js`, import.meta.url));
  aScript(folder, type, `exec '${process.execPath}' '${standIn}' "$@"`);
  return join(folder, type);
}

/** A host for one agent of a type that `agent` describes, in a fleet of its own. */
export async function aHost(stack, agent) {
  const { api } = stack;
  const { type } = agent;
  const fleet = await aFleet(stack, { token: { agentType: type } });
  const folder = aFolder();
  const [binary, calls] = [join(folder, 'agent'), join(folder, 'calls')];
  aScript(folder, 'agent', `echo "$1" >>'${calls}'\nexec '${agent.program()}' "$@"`);
  const shell = aShell();
  const configFolder = join(folder, 'etc');
  mkdirSync(configFolder);
  let supervised;

  const saveConfig = async (name, body, fragment = false) => {
    const request = { body, agentType: type, fragment };
    return (await api.post(`${fleet.path}/configs/${name}/versions`, request)).id;
  };
  const deploy = async (version) => {
    await api.post(`${fleet.path}/actions/deploy`, { version });
    return version;
  };

  const host = {
    folder,
    /** Where the agent's configs are to answer health checks. */
    port: await freePort(),
    /** Where they are to write. */
    output: join(folder, 'output.log'),
    pathOf: (name) => join(configFolder, name),
    write: (name, body) => writeFileSync(host.pathOf(name), body),
    read: (name) => readFileSync(host.pathOf(name), 'utf8'),

    /** Starts `tidegate supervise`, and waits until its agent is listed. */
    async supervise({ configName = agent.configName, args = [] } = {}) {
      shell.write('token', fleet.token);
      const job = shell.start([
        'supervise',
        ...['--type', type, '--binary', binary],
        ...['--server', stack.opampUrl, '--token-file', 'token'],
        ...['--config-path', host.pathOf(configName), '--state-dir', join(folder, 'state')],
        ...['--health-url', `http://127.0.0.1:${host.port}${agent.healthPath}`],
        ...['--settle', '100ms'],
        ...args,
      ]);
      onTestFailed(() => console.error(job.stdout.slice(-3000), job.stderr.slice(-5000)));
      supervised = await until(async () => (await api.get(`/agents?fleet=${fleet.name}`)).items[0]);
      return job;
    },

    save: (body) => saveConfig('main', body),
    deploy: async (body) => deploy(await host.save(body)),
    /** Takes bodies by key. */
    async deployBundle(files, { partial = false } = {}) {
      const entries = Object.keys(files).map((key, index) => ({ key, config: `part-${index}` }));
      for (const { key, config } of entries) await saveConfig(config, files[key], true);
      const { id } = await api.post(`${fleet.path}/bundles/all/versions`, { entries, partial });
      return deploy(id);
    },

    /** How often the agent has been started. Only a run begins with a config file's flag. */
    starts: () => readFileSync(calls, 'utf8').match(/^--(rules_)?config/gm).length,
    shows: (fields) => fleet.shows(supervised, fields),
    runs: (version) =>
      host.shows({ healthy: true, config: { status: 'applied', running: version } }),
    /** Waits until the deployed config has failed, and gives the reported cause. */
    async refusal() {
      const status = expect.stringMatching(/^(failed|degraded)$/);
      return (await host.shows({ config: { status } })).config.error;
    },
    covers: (version, counts) =>
      eventually(async () => {
        expect(await api.get(`/versions/${version}/coverage`)).toMatchObject(counts);
      }),

    /** Waits until the agent writes more, and its newest line holds `text`. */
    async writes(text) {
      const lines = () => (existsSync(host.output) ? readFileSync(host.output, 'utf8') : '');
      const before = lines().length;
      await eventually(() =>
        expect(lines().slice(before).trim().split('\n').at(-1)).toContain(text),
      );
    },
  };
  return host;
}
