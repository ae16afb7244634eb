import { expect, test } from 'vitest';
import { stringify as toYaml } from 'yaml';
import { aHost, programOf } from '../support/agent-types/host.js';
import { keepsTheCommonPromises } from '../support/agent-types/promises.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const stack = useStack({ processes: ['api,gateway'] });

/** The label is the token that Refinery wants for a query, so an answer proves the config. */
function config(host, label, { port = host.port, ...sections } = {}) {
  // It is its own upstream, so that nothing leaves this machine.
  const self = `http://127.0.0.1:${host.port}`;
  return toYaml({
    General: { ConfigurationVersion: 2 },
    Network: { ListenAddr: `127.0.0.1:${port}`, PeerListenAddr: '127.0.0.1:0', HoneycombAPI: self },
    GRPCServerParameters: { Enabled: false },
    PeerManagement: { Type: 'file', Identifier: '127.0.0.1' },
    Debugging: { QueryAuthToken: label },
    ...sections,
  });
}

function rules(SampleRate, target = '__default__') {
  return toYaml({
    RulesVersion: 2,
    Samplers: { [target]: { DeterministicSampler: { SampleRate } } },
  });
}

function samples(host, label, rate) {
  const url = `http://127.0.0.1:${host.port}/query/allrules/json`;
  return eventually(async () => {
    const response = await fetch(url, { headers: { 'x-honeycomb-refinery-query': label } });
    expect(await response.text()).toMatch(new RegExp(`"SampleRate":${rate}\\b`, 'i'));
  });
}

const refinery = {
  type: 'refinery',
  program: () => programOf('refinery'),
  configName: 'refinery.yaml',
  healthPath: '/alive',
  prepare(host) {
    host.write('rules.yaml', rules(1));
    return { args: ['--', '--rules_config', host.pathOf('rules.yaml')] };
  },
  config,
  works: (host, label) => samples(host, label, 1),
  invalid: (host) => ({
    body: config(host, 'bad', { NoSuchGroup: { Enabled: true } }),
    words: 'unknown group NoSuchGroup',
  }),
  unstartable: (host, port) => ({
    body: config(host, 'bad', { port }),
    words: 'failed to ListenAndServe',
  }),
};

keepsTheCommonPromises(stack, refinery);

test('coverage counts it as supported, though it lists no components', async () => {
  const host = await aHost(stack, refinery);
  await host.supervise();

  await host.covers(await host.save(config(host, 'a')), { supported: 1, unknown: 0 });
});

test('a config and its rules switch together or not at all, whatever their keys', async () => {
  const host = await aHost(stack, refinery);
  await host.supervise();
  const deploy = (label, body) =>
    host.deployBundle({ 'a.yaml': body, 'b.yaml': config(host, label) });

  await host.runs(await deploy('first', rules(10)));
  await samples(host, 'first', 10);
  await host.runs(await deploy('second', rules(20)));
  await samples(host, 'second', 20);

  await deploy('third', rules(30, 'not-the-default'));
  expect(await host.refusal()).toContain('Validation failed for rules');
  await samples(host, 'second', 20);
});

test('a config alone runs on the rules that the host gives as --extra-config', async () => {
  const host = await aHost(stack, refinery);
  host.write('rules.yaml', rules(5));
  await host.supervise({ args: ['--extra-config', host.pathOf('rules.yaml')] });

  await host.runs(await host.deploy(config(host, 'alone')));

  await samples(host, 'alone', 5);
});

test("rules alone run beside the host's own config, which stays as it is", async () => {
  const host = await aHost(stack, refinery);
  const own = `# Its rules have { RulesVersion: 2 }, and come from Tidegate.\n${config(host, 'own')}`;
  host.write('refinery.yaml', own);
  await host.supervise();

  await host.runs(await host.deployBundle({ 'rules.yaml': rules(10) }, { partial: true }));

  await samples(host, 'own', 10);
  expect(host.read('refinery.yaml')).toBe(own);
});
