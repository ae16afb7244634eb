import { mkdirSync } from 'node:fs';
import { stringify as toToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { stringify as toYaml } from 'yaml';
import { aHost, programOf } from '../support/agent-types/host.js';
import { aRunningHost, keepsTheCommonPromises } from '../support/agent-types/promises.js';
import { useStack } from '../support/stack.js';

const stack = useStack({ processes: ['api,gateway'] });

const demo = (label) => ({ type: 'demo_logs', format: 'shuffle', lines: [label], interval: 0.1 });
const socket = (port) => ({ type: 'socket', mode: 'tcp', address: `127.0.0.1:${port}` });

function settings(host, label, { sources, sink, ...globals } = {}) {
  const file = { type: 'file', inputs: ['demo'], path: host.output, encoding: { codec: 'text' } };
  return {
    data_dir: host.folder,
    api: { enabled: true, address: `127.0.0.1:${host.port}` },
    ...globals,
    sources: { demo: demo(label), ...sources },
    sinks: { file: { ...file, ...sink } },
  };
}

const vector = {
  type: 'vector',
  program: () => programOf('vector'),
  configName: 'vector.yaml',
  healthPath: '/health',
  config: (host, label, more) => toYaml(settings(host, label, more)),
  works: (host, label) => host.writes(label),
  invalid: (host) => ({
    body: vector.config(host, 'bad', { sink: { no_such_setting: true } }),
    words: 'unknown field `no_such_setting`',
  }),
  unstartable: (host, busyPort) => ({
    body: vector.config(host, 'bad', { sources: { socket: socket(busyPort) } }),
    words: 'Address already in use',
  }),
};

keepsTheCommonPromises(stack, vector);

test('coverage knows which components its build has', async () => {
  const host = await aHost(stack, vector);
  await host.supervise();
  const transforms = { mark: { type: 'remap', inputs: ['demo'], source: '.seen = true' } };
  const sources = { odd: { type: 'no_such_source' } };

  const fitting = await host.save(vector.config(host, 'a', { transforms }));
  const lacking = await host.save(vector.config(host, 'a', { sources }));

  await host.covers(fitting, { supported: 1 });
  await host.covers(lacking, { missingByComponent: { 'source/no_such_source': 1 } });
});

test('a change is reloaded without a restart', async () => {
  const { host } = await aRunningHost(stack, vector);

  await host.runs(await host.deploy(vector.config(host, 'second')));

  await host.writes('second');
  expect(host.starts()).toBe(1);
});

test('a reload that it turns down leaves it running, with its old file back', async () => {
  const { host } = await aRunningHost(stack, vector);
  const missing = host.pathOf('missing.pem');
  const tls = { enabled: true, crt_file: missing, key_file: missing };

  await host.deploy(vector.config(host, 'bad', { sources: { socket: { ...socket(0), tls } } }));

  expect(await host.refusal()).toContain('Could not open certificate file');
  expect(host.read('vector.yaml')).toBe(vector.config(host, 'first'));
  await host.writes('first');
  expect(host.starts()).toBe(1);
});

test('a global option that it cannot reload is applied by a restart', async () => {
  const { host } = await aRunningHost(stack, vector);

  await host.runs(await host.deploy(vector.config(host, 'second', { timezone: 'UTC' })));

  await host.writes('second');
});

test('a TOML config works under a name that ends in .yaml', async () => {
  const { host } = await aRunningHost(stack, vector);

  await host.runs(await host.deploy(toToml(settings(host, 'second'))));

  await host.writes('second');
});

test("a bundle in two formats joins the host's own file", async () => {
  const host = await aHost(stack, vector);
  const { sources, sinks, ...globals } = settings(host, 'bundled');
  host.write('vector.yaml', toYaml({ ...globals, sources: { own: demo('own') } }));
  await host.supervise();

  const files = { 'sources.toml': toToml({ sources }), 'sinks.yaml': toYaml({ sinks }) };
  await host.runs(await host.deployBundle(files, { partial: true }));

  await host.writes('bundled');
});

test("the validator sees the host's --config-dir, and none of the flags that it lacks", async () => {
  const host = await aHost(stack, vector);
  const { sources, ...rest } = settings(host, 'from-the-folder');
  mkdirSync(host.pathOf('more'));
  host.write('more/sources.yaml', toYaml({ sources }));
  await host.supervise({ args: ['--', '--threads', '1', '--config-dir', host.pathOf('more')] });

  await host.runs(await host.deployBundle({ 'rest.yaml': toYaml(rest) }, { partial: true }));

  await host.writes('from-the-folder');
});
