import { describe, expect, test } from 'vitest';
import { ServerFlag } from '../../src/opamp/protocol.js';
import {
  buildReport,
  hashOnly,
  UNKNOWN_BUILD,
  WITH_KAFKA,
  WITHOUT_KAFKA,
} from '../support/builds.js';
import { aShellFor } from '../support/cli.js';
import { aConfig, aKafkaConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, configStatus, described, TRANSPORTS } from '../support/raw-agent.js';
import { hasBeenOffered, inRing, ring, targetReaches } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

const stack = useStack();

const flagPath = (fleet) => `${fleet.path}/flags/trial`;
const putFlag = (fleet, variants, fields = {}) =>
  stack.api.put(flagPath(fleet), { enabled: true, variants, ...fields });
const explain = (agent) => stack.api.get(`/agents/${agent.id}/explain`);
const idsOf = (agents) => agents.map(({ id }) => id).sort();

describe('a flag', () => {
  test('reaches exactly whom its preview names, and a higher weight only adds to them', async () => {
    const fleet = await aFleet(stack, { agents: 20, running: 'base' });
    const version = await fleet.save('next');
    const at = (weight, fields) => putFlag(fleet, [{ name: 'on', version, weight }], fields);

    const [preview] = (await at(40, { dryRun: true })).preview;
    expect((await stack.api.call('GET', flagPath(fleet))).status).toBe(404);
    await at(40);
    await fleet.hasStats({ inSync: 20 });
    expect(idsOf(fleet.running('next'))).toEqual(idsOf(preview.agents));

    await at(100);
    await fleet.hasStats({ inSync: 20 });
    await stack.api.post(`${flagPath(fleet)}/actions/disable`, {});
    for (const agent of fleet.agents) await hasBeenOffered(agent, ['base', 'next', 'base']);
  });

  test('follows tags, attributes and newcomers, and outlasts a deploy and a restart', async () => {
    const fleet = await aFleet(stack, { agents: 3, running: 'base' });
    const [tagged, moved, other] = fleet.agents;
    const version = await fleet.save('next');
    await putFlag(fleet, [
      { name: 'canary', version, match: { 'tags.canary': 'yes' } },
      { name: 'eu', version, match: { 'cloud.region': 'eu-*' } },
    ]);

    await stack.api.patch(`/agents/${tagged.id}`, { tags: { canary: 'yes' } });
    moved.setAttributes({ 'cloud.region': 'eu-west-1' });
    const newcomer = await fleet.addAgent({ attributes: { 'cloud.region': 'eu-north-1' } });
    await until(() => fleet.running('next').length === 3);
    expect(await explain(tagged)).toMatchObject({
      source: 'flag',
      variant: 'trial/canary',
      version,
    });

    await stack.server('gateway').kill('SIGTERM');
    await stack.server('gateway').start();
    const { reach } = await stack.api.post(`${fleet.path}/actions/deploy`, {
      version: await fleet.save('later'),
    });
    await fleet.hasStats({ online: 4, inSync: 4 });
    expect(reach.flagged).toBe(3);
    expect([tagged, moved, newcomer, other].map(offersOf)).toEqual([
      ['base', 'next'],
      ['base', 'next'],
      ['next'],
      ['base', 'later'],
    ]);
  });

  test('is withheld by the gate, and needs no confirmation even if that makes it inert', async () => {
    const fleet = await aFleet(stack, { agents: [WITHOUT_KAFKA, UNKNOWN_BUILD], running: 'base' });
    const [lacking, unknown] = fleet.agents;
    const variants = [{ name: 'on', version: await fleet.save(aKafkaConfig('next')) }];

    const { preview } = await putFlag(fleet, variants);
    expect(preview).toMatchObject([
      { selected: 2, reached: 0, missing: 1, unknown: 1, missingComponents: ['exporter/kafka'] },
    ]);
    expect(JSON.stringify(await explain(lacking))).toContain('Its build lacks exporter/kafka');

    await putFlag(fleet, variants, { allowUnknown: true });
    await hasBeenOffered(unknown, ['base', 'next']);
    expect(offersOf(lacking)).toEqual(['base']);
  });

  test.each(TRANSPORTS)('waits for a build that is on its way over %s', async (transport) => {
    const fleet = await aFleet(stack, { running: 'base' });
    const version = await fleet.save(aKafkaConfig('next'));
    await putFlag(fleet, [{ name: 'on', version }], { allowUnknown: true });
    const report = buildReport();

    const agent = await aRawAgent(fleet, { transport, state: hashOnly(report) });
    expect(agent.received.at(-1).flags & ServerFlag.ReportAvailableComponents).not.toBe(0);
    await agent.send(report);

    await agent.offerOf('base');
    expect(agent.offered).not.toContain('next');
  });

  test('does not retry a version that failed when only its weight changes', async () => {
    const fleet = await aFleet(stack, { agents: 1, running: 'base' });
    const [agent] = fleet.agents;
    const version = await fleet.save(aConfig('bad', 'fail boom'));
    await putFlag(fleet, [{ name: 'on', version }]);
    await fleet.shows(agent, { config: { status: 'degraded', error: 'boom' } });

    await putFlag(fleet, [{ name: 'on', version, weight: 100 }]);
    expect(await explain(agent)).toMatchObject({ desired: version, version: fleet.version });

    await stack.api.post(`${flagPath(fleet)}/actions/disable`, {});
    await stack.api.post(`${flagPath(fleet)}/actions/enable`, {});
    await until(() => offersOf(agent).filter((label) => label === 'bad').length === 2);
  });

  test('holds an agent still whose config keeps changing the attribute that chose it', async () => {
    const fleet = await aFleet(stack, { running: 'base' });
    const agent = await aRawAgent(fleet, { attributes: { tier: 'x' }, state: buildReport() });
    await agent.applies('base');
    await putFlag(fleet, [
      { name: 'x', version: await fleet.save('a'), match: { tier: 'x' } },
      { name: 'y', version: await fleet.save('b'), match: { tier: 'y' } },
    ]);

    for (const [label, tier] of ['ay', 'bx', 'ay', 'bx']) {
      await agent.send({
        ...configStatus('applied', await agent.offerOf(label)),
        ...described({ tier }),
      });
    }
    await fleet.shows(agent, { config: { flapping: true } });
    await stack.api.delete(flagPath(fleet));

    await agent.offerOf('base');
    expect(agent.offered).toEqual(['base', 'a', 'b', 'a', 'b', 'base']);
  });

  test('does not hold an agent again that a deploy has released', async () => {
    const fleet = await aFleet(stack, { running: 'base' });
    const agent = await aRawAgent(fleet, { attributes: { tier: 'x' }, state: buildReport() });
    await agent.applies('base');
    await putFlag(fleet, [{ name: 'x', version: await fleet.save('a'), match: { tier: 'x' } }]);
    for (const [label, tier] of [
      ['a', 'y'],
      ['base', 'x'],
      ['a', 'y'],
      ['base', 'x'],
    ]) {
      await agent.send({
        ...configStatus('applied', await agent.offerOf(label)),
        ...described({ tier }),
      });
    }
    await fleet.shows(agent, { config: { flapping: true } });
    await agent.send(described({ tier: 'y' }));
    await fleet.deploy('later');
    await agent.applies('later');

    await agent.send(described({ tier: 'x' }));

    await agent.offerOf('a');
    await fleet.shows(agent, { config: { flapping: false } });
  });

  test('refuses what it cannot serve, and an edit that lost a race', async () => {
    const [fleet, other] = [await aFleet(stack), await aFleet(stack)];
    const on = { name: 'on', version: await fleet.save('a') };
    const part = await stack.api.post(`${fleet.path}/configs/part/versions`, {
      body: 'exporters: {}',
      fragment: true,
    });
    const put = (variants, headers) =>
      stack.api.call('PUT', flagPath(fleet), { enabled: true, variants }, headers);
    const codeFor = async (...variants) => (await put(variants)).body.code;

    expect(await codeFor({ ...on, version: await other.save('a') })).toBe('version_of_other_fleet');
    expect(await codeFor({ ...on, version: part.id })).toBe('fragment_not_deployable');
    expect(await codeFor(on, on)).toBe('duplicate_variant');
    expect(await codeFor({ ...on, weight: 60 }, { ...on, name: 'too', weight: 60 })).toBe(
      'weights_over_100',
    );

    const created = await put([on]);
    const ifMatch = { 'If-Match': created.headers.get('ETag') };
    expect(created.status).toBe(201);
    expect((await put([{ ...on, weight: 5 }], ifMatch)).status).toBe(200);
    expect((await put([on], ifMatch)).status).toBe(412);
    const events = await auditEvents(stack, {
      subject: `flag/${fleet.name}/trial`,
      outcome: 'succeeded',
    });
    expect(events).toMatchObject([
      { action: 'flag.update', before: { variants: [on] }, after: { variants: [{ weight: 5 }] } },
      { action: 'flag.create', fleets: [fleet.name] },
    ]);
  });

  test('is set, widened and switched off from the command line', async () => {
    const fleet = await aFleet(stack, { agents: [inRing('early'), {}], running: 'base' });
    const shell = aShellFor(stack.api);
    await fleet.save('next');

    const { stderr } = await shell.run(`flags set ${fleet.name} trial main --match ring=early`);
    expect(stderr).toContain('flag trial routes 1 agent');
    await shell.output(`flags disable ${fleet.name} trial`);
    const widened = await shell.json(`flags set ${fleet.name} trial --no-match --weight 100%`);

    expect(widened).toMatchObject({
      enabled: false,
      variants: [{ weight: 100 }],
      preview: [{ reached: 2 }],
    });
  });
});

describe('a rollout', () => {
  test('skips whom the gate withholds, and pins them until their build fits', async () => {
    const fleet = await aFleet(stack, { agents: [WITH_KAFKA, UNKNOWN_BUILD], running: 'base' });
    const [, unknown] = fleet.agents;
    const lacking = await aRawAgent(fleet, { state: buildReport() });
    await lacking.applies('base');
    await fleet.shows(lacking, { build: expect.any(String) });

    const rollout = await fleet.rollOut(aKafkaConfig('next'));
    const { counts, reason } = await rollout.reaches('completed');

    expect(counts).toMatchObject({ succeeded: 1, skipped: 2 });
    expect(reason).toContain('2 agents, pinned');
    await targetReaches(rollout, lacking, {
      error: expect.stringContaining('lacks exporter/kafka'),
    });
    expect(await explain(lacking)).toMatchObject({ source: 'pin', version: fleet.version });
    await lacking.heartbeats(2);
    expect(lacking.offered).toEqual(['base']);

    await lacking.send(buildReport('exporter/kafka'));
    await lacking.offerOf('next');
    await until(
      async () =>
        (await auditEvents(stack, { fleet: fleet.name, action: 'agent.unpin' })).length === 1,
    );
    // The pin is gone for good, and does not return with a build that fits no longer.
    await lacking.send(buildReport());
    await eventually(async () =>
      expect(await stack.api.get(`/versions/${rollout.version}/coverage`)).toMatchObject({
        missing: 1,
      }),
    );
    expect(await explain(lacking)).toMatchObject({ source: 'default', version: rollout.version });
    await fleet.deploy('later');
    await hasBeenOffered(unknown, ['base', 'later']);
  });

  test("asks for the last wave's approval even if the gate withholds all who are left", async () => {
    const fleet = await aFleet(stack, { agents: [WITH_KAFKA, UNKNOWN_BUILD], running: 'base' });
    const policy = { waves: [{ size: 1 }, { approval: true }] };
    const version = await fleet.save(aKafkaConfig('next'));

    const plan = await stack.api.post('/rollouts', {
      fleet: fleet.name,
      version,
      policy,
      dryRun: true,
    });
    const rollout = await fleet.rollOut(aKafkaConfig('next'), policy);

    expect(plan.waves.at(-1)).toMatchObject({ agents: 0, approval: true });
    await rollout.reaches({ state: 'waiting_approval', wave: 2 });
    await rollout.act('approve', { wave: 2 });
    await rollout.reaches('completed');
  });

  test('is reverted without reaching an agent that the gate kept both versions from', async () => {
    const fleet = await aFleet(stack, { agents: [WITH_KAFKA, WITHOUT_KAFKA], running: 'base' });
    const [fitting, lacking] = fleet.agents;
    for (const label of ['first', 'second']) {
      await (await fleet.rollOut(aKafkaConfig(label))).reaches('completed');
    }

    const { warnings } = await stack.api.post(`${fleet.path}/actions/revert`, {});

    await hasBeenOffered(fitting, ['base', 'first', 'second', 'first']);
    expect(await explain(lacking)).toMatchObject({ source: 'pin', version: fleet.version });
    expect(warnings).toContainEqual(expect.objectContaining({ code: 'pinned', agents: 1 }));
  });

  test('that the gate withholds from everyone is refused, naming what is missing', async () => {
    const fleet = await aFleet(stack, { agents: [WITHOUT_KAFKA, UNKNOWN_BUILD] });

    await expect(fleet.rollOut(aKafkaConfig('next'))).rejects.toThrow(
      /409.*lack exporter\/kafka.*allowUnknown/,
    );
    await (await fleet.rollOut(aKafkaConfig('next'), { allowUnknown: true })).reaches('completed');

    expect(fleet.agents.map(offersOf)).toEqual([[], ['next']]);
    expect(await explain(fleet.agents[0])).toMatchObject({ source: 'pin', version: null });
  });

  test('leaves the agents of a flag to it, and rolls back to a flag that came meanwhile', async () => {
    const fleet = await aFleet(stack, {
      agents: ['early', 'flagged', 'late'].map((name) => inRing(name)),
      running: 'base',
    });
    const [early, flagged] = fleet.agents;
    const version = await fleet.save('variant');
    await putFlag(fleet, [{ name: 'on', version, match: { ring: 'flagged' } }]);

    const rollout = await fleet.rollOut('next', { waves: [ring('early'), { approval: true }] });
    await rollout.reaches('waiting_approval');
    await targetReaches(rollout, flagged, {
      state: 'skipped',
      error: expect.stringContaining('trial/on'),
    });
    await putFlag(fleet, [{ name: 'on', version, match: { ring: ['flagged', 'early'] } }]);
    await rollout.act('rollback');

    await rollout.reaches('rolled_back');
    expect([early, flagged].map(offersOf)).toEqual([
      ['base', 'next', 'variant'],
      ['base', 'variant'],
    ]);
  });
});
