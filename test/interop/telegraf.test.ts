import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '../../src/dev/embedded/ports.js';
import { aHost } from '../support/agent-types/host.js';
import { aRunningHost, keepsTheCommonPromises } from '../support/agent-types/promises.js';
import { useStack } from '../support/stack.js';
import { aFolder, aScript } from '../unit/embedded/support.js';
import { COLD_BUILD_MS } from './host.js';
import { buildTelegraf } from './telegraf/build.js';

let binary;
beforeAll(async () => {
  binary = await buildTelegraf();
}, COLD_BUILD_MS);

const stack = useStack({ processes: ['api,gateway'] });

function base(host, healthPort = host.port) {
  const seed = join(host.folder, 'seed.influx');
  writeFileSync(seed, 'beat value=1\n');
  return `[agent]
  interval = "100ms"
  flush_interval = "100ms"
[[inputs.file]]
  files = ["${seed}"]
  data_format = "influx"
[[outputs.file]]
  files = ["${host.output}"]
[[outputs.health]]
  service_address = "http://127.0.0.1:${healthPort}"
`;
}

const stamp = (label) => `[[processors.override]]\n  name_override = "${label}"\n`;
const listener = (port) =>
  `[[inputs.socket_listener]]\n  service_address = "tcp://127.0.0.1:${port}"\n`;

const telegraf = {
  type: 'telegraf',
  program: () => binary,
  configName: 'telegraf.conf',
  healthPath: '/',
  config: (host, label) => base(host) + stamp(label),
  works: (host, label) => host.writes(label),
  invalid: (host) => ({
    body: `${telegraf.config(host, 'bad')}  no_such_setting = true\n`,
    words: '["no_such_setting"], but they were not used',
  }),
  unstartable: (host, busyPort) => ({
    body: base(host, busyPort),
    words: 'Failed to connect to [outputs.health]',
  }),
};

keepsTheCommonPromises(stack, telegraf);

test('coverage knows which plugins its build has', async () => {
  const host = await aHost(stack, telegraf);
  await host.supervise();

  const fitting = await host.save(`${telegraf.config(host, 'a')}[[aggregators.minmax]]\n`);
  const lacking = await host.save(`${telegraf.config(host, 'a')}[[inputs.cpu]]\n`);

  await host.covers(fitting, { supported: 1 });
  await host.covers(lacking, { missingByComponent: { 'input/cpu': 1 } });
});

test("a bundle joins the host's own file", async () => {
  const host = await aHost(stack, telegraf);
  host.write('telegraf.conf', base(host));
  await host.supervise();

  await host.runs(await host.deployBundle({ 'stamp.conf': stamp('bundled') }, { partial: true }));

  await host.writes('bundled');
});

test('a config that it exits on is reverted', async () => {
  const { host } = await aRunningHost(stack, telegraf);

  await host.deploy('[[outputs.file]]\n');

  expect(await host.refusal()).toContain('no inputs found');
  await host.writes('first');
});

describe('a release without `config check` and `plugins`', () => {
  const oldTelegraf = {
    ...telegraf,
    program() {
      const folder = aFolder();
      const script = `case "$1" in
  --version) echo 'Telegraf 1.27.4 (git: HEAD@0a1b2c3)' ;;
  config | plugins) echo 'inputs.file' ;;
  *) exec '${binary}' "$@" ;;
esac`;
      aScript(folder, 'telegraf', script);
      return join(folder, 'telegraf');
    },
  };

  test('still refuses a bad config before it stops the agent, and has an unknown build', async () => {
    const { host, version } = await aRunningHost(stack, oldTelegraf);
    await host.shows({ collectorVersion: '1.27.4' });
    const { body, words } = telegraf.invalid(host);

    await host.deploy(body);

    expect(await host.refusal()).toContain(words);
    expect(host.starts()).toBe(1);
    await host.covers(version, { unknown: 1 });
  });

  test("takes a config whose input has the running agent's port", async () => {
    const host = await aHost(stack, oldTelegraf);
    await host.supervise();
    const input = listener(await freePort());

    await host.runs(await host.deploy(telegraf.config(host, 'first') + input));
    await host.runs(await host.deploy(telegraf.config(host, 'second') + input));

    await host.writes('second');
  });
});
