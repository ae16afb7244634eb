import { describe, expect, test } from 'vitest';
import { SUPERVISOR_CAPABILITIES } from '../../src/dev/simulation/index.js';
import { offerBytes } from '../../src/domain/config/offer-size.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { aShellFor } from '../support/cli.js';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = useStack({
  processes: ['api,gateway'],
  settings: { limits: { configFile: '64KiB', opampMessage: '64KiB' } },
});

const save = (fleet, request, name = 'main') =>
  stack.api.call('POST', `${fleet.path}/configs/${name}/versions`, request);
const act = (fleet, action, request = {}) =>
  stack.api.call('POST', `${fleet.path}/actions/${action}`, request);
const withPassword = (label) =>
  aConfig(label).replace('  debug:\n', '  debug:\n    password: not-a-real-password\n');

describe('saving', () => {
  test('makes a new version and leaves the deployed one alone', async () => {
    const fleet = await aFleet(stack, { agents: 1, running: 'one' });

    const { status, body } = await save(fleet, { body: aConfig('two'), message: 'second' });

    expect(status).toBe(201);
    expect(body).toMatchObject({
      id: expect.stringMatching(/^[0-9A-Z]{26}$/),
      parent: fleet.version,
      author: 'admin',
      files: [{ key: 'tidegate.yaml', body: aConfig('two') }],
      requirements: { components: ['exporter/debug', 'processor/attributes', 'receiver/otlp'] },
    });
    expect(await stack.api.get(`/versions/${body.id}`)).toEqual(body);
    expect(await stack.api.get(`${fleet.path}/configs/main`)).toMatchObject({
      current: body.id,
      deployed: fleet.version,
    });
    const { items } = await stack.api.get(`${fleet.path}/configs/main/versions`);
    expect(items.map(({ id }) => id)).toEqual([body.id, fleet.version]);
  });

  test('refuses what the collector would not start on, with line and column', async () => {
    const fleet = await aFleet(stack);

    const answer = await save(fleet, { body: aConfig('x').replace('[debug]', '[debgu]') });

    expect(answer).toMatchObject({
      status: 422,
      body: { code: 'invalid_config', errors: [{ line: 16, column: 19 }] },
    });
    expect(answer.body.detail).toContain('debgu');
    expect((await stack.api.get(`${fleet.path}/configs`)).total).toBe(0);
  });

  test('lets only one of two edits of the same version through', async () => {
    const fleet = await aFleet(stack);
    const parent = await fleet.save('base');

    const answers = await Promise.all(
      ['left', 'right'].map((label) => save(fleet, { body: aConfig(label), parent })),
    );

    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
    expect(answers.find(({ status }) => status === 409).body.code).toBe('stale_parent');
  });

  test.each([
    ['too large', { body: `${aConfig('x')}#${'-'.repeat(65_536)}` }, 'main', 413, /64.?KiB|65536/],
    ['with a NUL', { body: aConfig('x\0') }, 'main', 422, /Line 8/],
    ['empty', { body: '' }, 'main', 422, /empty/],
    [
      'for Telegraf, unsaid',
      { body: '[[inputs.cpu]]\n' },
      'main',
      422,
      /agentType.*--type telegraf/,
    ],
    ['under a bad name', { body: aConfig('x') }, 'a%20b', 400, /letters, digits/],
    ['for an unknown type', { body: 'x', agentType: 'nope' }, 'main', 400, /otelcol/],
  ])('refuses a config that is %s', async (_what, request, name, status, detail) => {
    expect(await save(await aFleet(stack), request, name)).toMatchObject({
      status,
      body: { detail: expect.stringMatching(detail) },
    });
  });
});

describe('a bundle at the size limit', () => {
  const LIMIT = 65_536;
  const KEY = `${'k'.repeat(100)}.yaml`;
  const LARGEST = LIMIT - offerBytes([{ key: KEY, body: '' }]);

  async function saveBundleOf(fleet, bytes) {
    await save(fleet, { body: `${aConfig('large')}#`.padEnd(bytes, '-') });
    const entries = [{ key: KEY, config: 'main' }];
    return stack.api.call('POST', `${fleet.path}/bundles/all/versions`, { entries });
  }

  test('saves only if its offer fits in a message, and then reaches the agent', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet);

    expect(await saveBundleOf(fleet, LARGEST + 1)).toMatchObject({
      status: 413,
      body: { code: 'bundle_too_large', detail: expect.stringContaining('limits.opampMessage') },
    });
    await act(fleet, 'deploy', { version: (await saveBundleOf(fleet, LARGEST)).body.id });

    expect((await agent.offerOf('large')).files[0].body).toHaveLength(LARGEST);
  });

  test("has to leave room for the fleet's export tap", async () => {
    const fleet = await aFleet(stack, { exportTap: { endpoint: 'http://127.0.0.1:4318' } });

    expect(await saveBundleOf(fleet, LARGEST)).toMatchObject({
      status: 413,
      body: { detail: expect.stringContaining('export tap') },
    });
    expect((await saveBundleOf(fleet, LARGEST - 300)).status).toBe(201);
  });
});

describe('secrets in a saved version', () => {
  test('are shown only to those who may edit it, in the text and in a diff', async () => {
    const [owner, viewer] = [await stack.user('viewer'), await stack.user('viewer')];
    const fleet = await aFleet(stack, { owners: [owner.name] });
    const version = await fleet.save(withPassword('one'));
    const seenBy = async (user, path) => JSON.stringify(await user.get(`/versions/${path}`));

    for (const path of [version, `${version}/diff`]) {
      expect(await seenBy(owner, path)).toContain('password: not-a-real-password');
      expect(await seenBy(viewer, path)).toContain('[REDACTED]');
      expect(await seenBy(viewer, path)).not.toContain('not-a-real-password');
    }
  });

  test('are withheld with the whole text, if that cannot be read', async () => {
    const [fleet, viewer] = [await aFleet(stack), await stack.user('viewer')];
    const body = '[[outputs.http]]\nbad line\n[outputs.http.headers]\nDD-Key = "not-a-real-key"\n';
    const { id } = (await save(fleet, { body, agentType: 'telegraf' })).body;

    expect((await viewer.get(`/versions/${id}`)).files).toEqual([
      { key: 'tidegate.toml', body: null },
    ]);
    const [{ added, patch }] = (await viewer.get(`/versions/${id}/diff`)).files;
    expect(added).toBe(1);
    expect(patch).toContain(`+# Version ${id} is not shown`);
    expect((await stack.api.get(`/versions/${id}`)).files[0].body).toBe(body);
  });

  test("cannot be had by comparing another fleet's version with one's own", async () => {
    const owner = await stack.user('viewer');
    const own = await (await aFleet(stack, { owners: [owner.name] })).save('own');
    const foreign = await (await aFleet(stack)).save(withPassword('foreign'));

    const diff = await owner.get(`/versions/${own}/diff?from=${foreign}`);

    expect(diff.masked).toBe(true);
    expect(diff.files[0].patch).toMatch(/^- +password: .?\[REDACTED]/m);
  });
});

test('a diff shows what changed from the version before', async () => {
  const fleet = await aFleet(stack);
  const from = await fleet.save('one');
  const to = await fleet.save('two');

  const diff = await stack.api.get(`/versions/${to}/diff`);

  expect(diff).toMatchObject({ from, to, files: [{ change: 'changed', added: 1, removed: 1 }] });
  expect(diff.files[0].patch).toMatch(/^-.*value: one.*\n\+.*value: two/m);
});

describe('a deploy', () => {
  test('delivers the text byte for byte, and explain says why', async () => {
    const fleet = await aFleet(stack, { agents: 1 });
    const [agent] = fleet.agents;
    const text = `\uFEFF---\r\n# Überwachung 🌊\r\n${aConfig('exact').replaceAll('\n', '\r\n')}`;

    const version = await fleet.deploy(text);

    await fleet.shows(agent, { config: { desired: version, running: version, status: 'applied' } });
    expect(agent.offers).toMatchObject([
      { files: [{ key: 'tidegate.yaml', body: Buffer.from(text) }] },
    ]);
    expect(await stack.api.get(`/agents/${agent.id}/explain`)).toMatchObject({
      fleet: fleet.name,
      version,
      source: 'default',
    });
  });

  test('drops inSync the moment that it commits', async () => {
    const fleet = await aFleet(stack, { agents: 2, running: 'old' });

    await fleet.deploy(aConfig('new', 'ignore'));

    expect((await fleet.get()).stats).toMatchObject({ agents: 2, inSync: 0 });
  });

  test('of the same text under a new version restarts nobody', async () => {
    const fleet = await aFleet(stack, { agents: 1, running: 'same' });

    const version = await fleet.deploy('same');
    await fleet.shows(fleet.agents[0], { config: { running: version, status: 'applied' } });
    await fleet.deploy('other');

    await until(() => fleet.running('other').length === 1);
    expect(offersOf(fleet.agents[0])).toEqual(['same', 'other']);
  });

  test('that fails leaves the agent degraded on its last good version', async () => {
    const fleet = await aFleet(stack, { agents: 1, running: 'good' });

    const bad = await fleet.deploy(aConfig('bad', 'fail boom'));

    await fleet.shows(fleet.agents[0], {
      config: { desired: bad, running: fleet.version, status: 'degraded', error: 'boom' },
    });
    await fleet.hasStats({ inSync: 0, failing: 1 });
  });

  test('can be previewed, with the setting that would mend each agent that it misses', async () => {
    const without = (bit) => ({ capabilities: SUPERVISOR_CAPABILITIES & ~bit });
    const { AcceptsRemoteConfig, ReportsRemoteConfig } = AgentCapability;
    const agents = [{}, without(AcceptsRemoteConfig), without(ReportsRemoteConfig)];
    const fleet = await aFleet(stack, { agents });

    const { body } = await act(fleet, 'deploy', { version: await fleet.save('x'), dryRun: true });

    expect(body.reach).toMatchObject({ members: 3, reachable: 2, readOnly: 1, unverifiable: 1 });
    const advice = Object.fromEntries(body.warnings.map(({ code, message }) => [code, message]));
    expect(advice.read_only).toContain('accepts_remote_config');
    expect(advice.unverifiable).toContain('reports_remote_config');
    expect((await fleet.get()).defaults).toEqual({});
  });

  test("refuses a fragment, another fleet's version, and one that today's rules reject", async () => {
    const fleet = await aFleet(stack);
    const fragment = (await save(fleet, { body: 'exporters: {debug: }', fragment: true })).body.id;
    const foreign = await (await aFleet(stack)).save('foreign');
    const outdated = await fleet.save('outdated');
    const files = JSON.stringify([{ key: 'tidegate.yaml', body: 'receivers: {}' }]);
    await stack.sql('UPDATE versions SET files = $2 WHERE id = $1', [outdated, files]);
    const codeOf = async (version) => (await act(fleet, 'deploy', { version })).body.code;

    expect(await codeOf(fragment)).toBe('fragment_not_deployable');
    expect(await codeOf(foreign)).toBe('version_of_other_fleet');
    expect(await codeOf(outdated)).toBe('invalid_config');
  });
});

describe('a revert', () => {
  test('returns to what the latest deploy replaced, and does not toggle', async () => {
    const fleet = await aFleet(stack, { agents: 1, running: 'first' });
    const second = await fleet.deploy('second');
    const third = await fleet.deploy('third');
    await act(fleet, 'deploy', { version: third });

    for (let times = 0; times < 2; times++) {
      expect((await act(fleet, 'revert')).body.version).toBe(second);
    }

    await fleet.shows(fleet.agents[0], { config: { running: second, status: 'applied' } });
  });

  test('with `from`, leaves a default that someone has deployed since', async () => {
    const fleet = await aFleet(stack, { running: 'old' });
    const bad = await fleet.deploy('bad');
    const fix = await fleet.deploy('fix');
    const shell = aShellFor(stack.api);

    expect(await act(fleet, 'revert', { from: bad })).toMatchObject({
      status: 409,
      body: { code: 'default_changed' },
    });
    expect(await shell.run(`fleets revert ${fleet.name} --from ${bad}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`is ${fix}, not ${bad}`),
    });
    expect((await fleet.get()).defaults.otelcol).toBe(fix);
    expect((await act(fleet, 'revert', { from: fix })).body.version).toBe(bad);
  });

  test('is refused when there was no earlier default', async () => {
    const fleet = await aFleet(stack, { running: 'only' });

    expect(await act(fleet, 'revert')).toMatchObject({
      status: 409,
      body: { code: 'nothing_to_revert' },
    });
  });
});
