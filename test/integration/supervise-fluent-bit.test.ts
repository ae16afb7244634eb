import { expect, test } from 'vitest';
import { stringify as toYaml } from 'yaml';
import { aHost, programOf } from '../support/agent-types/host.js';
import { aRunningHost, keepsTheCommonPromises } from '../support/agent-types/promises.js';
import { useStack } from '../support/stack.js';

const stack = useStack({ processes: ['api,gateway'] });

const dummy = (label) => ({ name: 'dummy', dummy: JSON.stringify({ label }), rate: 10 });
const file = (host) => ({ name: 'file', match: '*', path: host.folder, file: 'output.log' });
const service = (host) => ({
  flush: 0.1,
  grace: 1,
  http_server: 'on',
  http_listen: '127.0.0.1',
  http_port: host.port,
  health_check: 'on',
});

const yamlConfig = (host, pipeline) =>
  toYaml({ service: service(host), pipeline: { outputs: [file(host)], ...pipeline } });

function section(name, properties) {
  const lines = Object.entries(properties).map(([key, value]) => `    ${key} ${value}\n`);
  return `[${name}]\n${lines.join('')}`;
}

const classicBase = (host) => section('SERVICE', service(host)) + section('OUTPUT', file(host));
const classicConfig = (host, label) => classicBase(host) + section('INPUT', dummy(label));

const fluentBit = {
  type: 'fluent-bit',
  program: () => programOf('fluent-bit'),
  configName: 'fluent-bit.yaml',
  healthPath: '/api/v1/health',
  config: (host, label) => yamlConfig(host, { inputs: [dummy(label)] }),
  works: (host, label) => host.writes(label),
  invalid: (host) => ({
    body: yamlConfig(host, { inputs: [{ ...dummy('bad'), no_such_setting: 1 }] }),
    words: "unknown configuration property 'no_such_setting'",
  }),
  unstartable: (host, port) => ({
    body: yamlConfig(host, { inputs: [{ name: 'tcp', listen: '127.0.0.1', port }] }),
    words: 'input initialization failed',
  }),
};

keepsTheCommonPromises(stack, fluentBit);

test('coverage knows which plugins its build has, of every kind and name length', async () => {
  const host = await aHost(stack, fluentBit);
  await host.supervise();
  const processors = { logs: [{ name: 'content_modifier' }, { name: 'modify' }] };
  const inputs = [{ ...dummy('a'), processors }, { name: 'process_exporter_metrics' }];

  const fitting = await host.save(yamlConfig(host, { inputs }));
  const lacking = await host.save(yamlConfig(host, { inputs: [{ name: 'file' }] }));

  await host.covers(fitting, { supported: 1 });
  await host.covers(lacking, { missingByComponent: { 'input/file': 1 } });
});

test('a classic config under a YAML name is refused with the remedy', async () => {
  const { host } = await aRunningHost(stack, fluentBit);

  await host.deploy(classicConfig(host, 'classic'));

  expect(await host.refusal()).toContain("end the supervisor's --config-path in .conf");
  await host.writes('first');
});

test("a bundle's entry takes effect through the host's own file that includes it", async () => {
  const host = await aHost(stack, fluentBit);
  const own = `${classicBase(host)}@INCLUDE inputs.conf\n`;
  host.write('fluent-bit.conf', own);
  await host.supervise({ configName: 'fluent-bit.conf' });

  const files = { 'inputs.conf': section('INPUT', dummy('included')) };
  await host.runs(await host.deployBundle(files, { partial: true }));

  await host.writes('included');
  expect(host.read('fluent-bit.conf')).toBe(own);
});

test("a bundle that the host's own file would never read is refused", async () => {
  const host = await aHost(stack, fluentBit);
  host.write('fluent-bit.yaml', fluentBit.config(host, 'own'));
  await host.supervise();

  const inputs = toYaml({ pipeline: { inputs: [dummy('unread')] } });
  await host.deployBundle({ 'inputs.yaml': inputs }, { partial: true });

  expect(await host.refusal()).toContain('includes no file of this bundle');
  await host.writes('own');
});

test('a bundle of several files needs one under the name of --config-path', async () => {
  const host = await aHost(stack, fluentBit);
  await host.supervise();
  const inputs = toYaml({ pipeline: { inputs: [dummy('bundled')] } });
  const main = `includes: [inputs.yaml]\n${yamlConfig(host, {})}`;

  await host.deployBundle({ 'main.yaml': main, 'inputs.yaml': inputs });
  expect(await host.refusal()).toContain('"fluent-bit.yaml" is neither in the bundle nor');

  await host.runs(await host.deployBundle({ 'fluent-bit.yaml': main, 'inputs.yaml': inputs }));
  await host.writes('bundled');
});
