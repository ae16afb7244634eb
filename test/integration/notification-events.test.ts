import { expect } from 'vitest';
import { allDelivered, messagesAbout, useStackWithChannels } from '../support/channels.js';
import { textsOf } from '../support/chat.js';
import { aFleet } from '../support/fleet.js';
import { aMove, aPool, held, propose } from '../support/proposals.js';
import { aScript, inRing, ring } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { fetchUiPage } from '../support/ui-page.js';
import { eventually } from '../support/until.js';

const CHAT_EVENTS = ['rollout.waiting_approval', 'config.failed'];

const scenario = scenarios(
  useStackWithChannels({
    all: {},
    slack: { type: 'slack', events: CHAT_EVENTS },
    teams: { type: 'teams', events: CHAT_EVENTS },
    pager: { minSeverity: 'critical', headerPrefix: 'X-Acme' },
    rollouts: { events: ['rollout.*'], minSeverity: 'warning' },
  }),
);

const GATED = { waves: [ring('a'), { approval: true }] };

/** In the order in which they were raised, since deliveries keep none. */
async function newsOf(stack, fleet, channel = 'all') {
  await allDelivered(stack, fleet);
  const messages = messagesAbout(stack.channels[channel], fleet);
  return messages.toSorted((left, right) => left.time?.localeCompare(right.time));
}

async function eventsOf(stack, fleet, channel) {
  const messages = await newsOf(stack, fleet, channel);
  return messages.map(({ event, severity }) => `${event} ${severity}`);
}

function aFleetThat(stack, outcomes, agents = 1) {
  const { behaviour } = aScript(outcomes);
  return aFleet(stack, { agents: Array(agents).fill({ behaviour }), running: 'old' });
}

/** A gateway raises this, at its own pace. */
function configFailureOf(stack, fleet) {
  return eventually(async () => {
    const failures = (await newsOf(stack, fleet)).filter(({ event }) => event === 'config.failed');
    expect(failures).toHaveLength(1);
    return failures[0];
  });
}

scenario('a wave that waits sends one chat message, with a link that works', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), {}, {}], running: 'old' });
  const rollout = await fleet.rollOut('new', GATED);
  await rollout.reaches('waiting_approval');
  expect(await eventsOf(stack, fleet)).toEqual([
    'rollout.started info',
    'rollout.waiting_approval warning',
  ]);

  // It waits a second time after this, which is no news.
  await rollout.act('pause');
  await rollout.act('resume');
  await rollout.act('approve', { wave: 2 });
  await rollout.reaches('completed');

  const link = stack.api.origin + rollout.path;
  const [slack, teams] = [await newsOf(stack, fleet, 'slack'), await newsOf(stack, fleet, 'teams')];
  for (const messages of [slack, teams]) {
    expect(messages).toHaveLength(1);
    expect(textsOf(messages)).toEqual(
      expect.arrayContaining([
        `Rollout of main to fleet ${fleet.name} waits for approval`,
        'admin is rolling out main. Approving wave 2 sends it to 2 agents.',
      ]),
    );
  }
  expect(textsOf(slack)).toContain(`<${link}|Open in Tidegate>`);
  expect(teams[0].attachments[0].content.actions[0].url).toBe(link);
  await fetchUiPage(link);
  expect((await eventsOf(stack, fleet)).slice(2)).toEqual([
    'rollout.paused warning',
    'rollout.completed info',
  ]);
});

scenario('each wave that waits, and each pause, is news of its own', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), inRing('b'), {}], running: 'old' });
  const waves = [ring('a'), ring('b', { approval: true }), { approval: true }];
  const rollout = await fleet.rollOut('new', { waves });
  for (const wave of [2, 3]) {
    await rollout.reaches({ state: 'waiting_approval', wave });
    await rollout.act('pause', { reason: `freeze ${wave}` });
    await rollout.act('resume');
    await rollout.act(...(wave === 2 ? ['approve', { wave }] : ['rollback']));
  }
  await rollout.reaches('rolled_back');

  expect(await newsOf(stack, fleet)).toMatchObject([
    { event: 'rollout.started', summary: 'admin is rolling out main to 3 agents, in 3 waves.' },
    { event: 'rollout.waiting_approval', fields: { wave: '2 of 3', agents: '1' } },
    { event: 'rollout.paused', summary: 'Paused by admin (freeze 2).' },
    { event: 'rollout.waiting_approval', fields: { wave: '3 of 3', agents: '1' } },
    { event: 'rollout.paused', summary: 'Paused by admin (freeze 3).' },
    { event: 'rollout.rolled_back', summary: 'Rolled back by admin. 2 agents restored.' },
  ]);
});

scenario('a failure is told once, to the channels whose filters it passes', async (stack) => {
  const fleet = await aFleetThat(stack, { new: { fail: 'no disk' } }, 3);
  await (await fleet.rollOut('new', { waves: [] })).reaches('rolled_back');
  await configFailureOf(stack, fleet);

  expect((await eventsOf(stack, fleet)).toSorted()).toEqual([
    'config.failed warning',
    'rollout.failed critical',
    'rollout.rolled_back warning',
    'rollout.started info',
  ]);
  expect(await eventsOf(stack, fleet, 'rollouts')).toEqual([
    'rollout.failed critical',
    'rollout.rolled_back warning',
  ]);
  expect(await newsOf(stack, fleet, 'pager')).toMatchObject([
    { event: 'rollout.failed', fields: { fleet: fleet.name, error: 'no disk' } },
  ]);
  const headers = Object.keys(stack.channels.pager.requests[0].headers);
  expect(headers.filter((name) => name.startsWith('x-')).toSorted()).toEqual([
    'x-acme-delivery',
    'x-acme-signature',
    'x-acme-timestamp',
  ]);
});

scenario('a rollout that pauses at its threshold has not failed', async (stack) => {
  const fleet = await aFleetThat(stack, { new: { fail: 'no disk' } }, 2);
  const rollout = await fleet.rollOut('new', { waves: [], onFailure: 'pause' });
  await rollout.reaches({ state: 'paused', counts: { failed: 2 } });

  expect(await newsOf(stack, fleet, 'rollouts')).toMatchObject([
    { event: 'rollout.paused', severity: 'warning', fields: { error: 'no disk' } },
  ]);
});

scenario('a rollout that pauses for want of a success says so', async (stack) => {
  const fleet = await aFleetThat(stack, { new: { fail: 'no disk' } });
  await (await fleet.rollOut('new', { waves: [], maxFailed: 1 })).reaches('paused');

  expect(await newsOf(stack, fleet, 'rollouts')).toMatchObject([
    { event: 'rollout.paused', summary: expect.stringContaining('No success') },
  ]);
});

scenario('a rollback that fails is critical, and gives its own error', async (stack) => {
  const outcomes = { new: { crash: 'exit code=2' } };
  const fleet = await aFleetThat(stack, outcomes);
  outcomes.old = { fail: 'the disk is read-only' };
  await (await fleet.rollOut('new', { soak: '1h' })).reaches('rollback_failed');

  expect(await newsOf(stack, fleet, 'rollouts')).toMatchObject([
    { event: 'rollout.failed', fields: { error: 'exit code=2' } },
    {
      event: 'rollout.rollback_failed',
      severity: 'critical',
      fields: { error: 'the disk is read-only' },
    },
  ]);
});

scenario("an agent's error arrives redacted, and cannot ping a chat", async (stack) => {
  const error = '<!channel> cannot reach https://ada:telltale-password@db.example/';
  const fleet = await aFleetThat(stack, { new: { fail: error } });
  await (await fleet.rollOut('new')).reaches('rolled_back');

  const failure = await configFailureOf(stack, fleet);

  expect(failure.fields.error).toBe(error.replace('telltale-password', '[REDACTED]'));
  expect(failure.link).toBe(`${stack.api.origin}/agents/${fleet.agents[0].id}`);
  await fetchUiPage(failure.link);
  for (const chat of ['slack', 'teams']) {
    const texts = textsOf(await newsOf(stack, fleet, chat)).join('\n');
    expect(texts).toContain('‹!channel› cannot reach https[:]//ada:[REDACTED]＠db[.]example/');
  }
  const requests = Object.values(stack.channels).flatMap((channel) => channel.requests);
  expect(requests.filter(({ body }) => body.includes('telltale-password'))).toEqual([]);
});

scenario('a proposal is told of when it waits and when it completes', async (stack) => {
  const [ada, bob] = [await stack.user('viewer'), await stack.user('viewer')];
  const fleet = await aFleet(stack, { agents: 2, running: 'old', owners: [ada.name, bob.name] });
  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const request = { version: await fleet.save('new'), reason: 'less noise' };
  const proposal = await held(ada, 'POST', `${fleet.path}/actions/deploy`, request);

  const [waiting, ...others] = await newsOf(stack, fleet);
  expect(others).toEqual([]);
  expect(waiting).toMatchObject({
    event: 'proposal.waiting_approval',
    severity: 'warning',
    title: `Waiting for approval: Deploy version ${request.version} to fleet ${fleet.name}`,
    summary: `${ada.name} asks for this change, which reaches 2 agents.`,
    fields: { reason: 'less noise' },
  });
  expect(waiting.link).toBe(stack.api.origin + proposal.path);
  await fetchUiPage(waiting.link);

  await proposal.approveAs(bob);
  await proposal.reaches('completed');

  expect((await newsOf(stack, fleet)).slice(1)).toMatchObject([
    { event: 'proposal.completed', severity: 'info', fields: { reviewer: bob.name } },
  ]);
});

scenario('rules are news once they add an agent to a fleet', async (stack) => {
  const pool = await aPool(stack, 1);
  const fleet = await aFleet(stack);
  expect(await eventsOf(stack, fleet)).toEqual([]);

  await (
    await propose(stack.api, 'set_rules', { fleet, rules: [pool.rule()] })
  ).reaches('completed');

  expect(await eventsOf(stack, fleet)).toEqual(['proposal.completed info']);
});

scenario('a move that fails is critical', async (stack) => {
  const { to, start } = await aMove(stack, [{ new: { fail: 'no such exporter' } }]);
  await (await start()).reaches('failed');

  const events = await eventsOf(stack, to);

  expect(events.filter((event) => event.startsWith('proposal.'))).toEqual([
    'proposal.failed critical',
  ]);
});

scenario('a change that is refused, previewed or undone raises nothing', async (stack) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const request = { fleet: fleet.name, version: await fleet.save('new') };
  const viewer = await stack.user('viewer');
  // Fails at the commit, after the notice has been written.
  await stack.sql(
    `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''undone''; END';
     CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON rollouts INITIALLY DEFERRED
       FOR EACH ROW WHEN (NEW.fleet = '${fleet.name}') EXECUTE FUNCTION fail()`,
  );

  const answers = [
    await viewer.call('POST', '/rollouts', request),
    await stack.api.call('POST', '/rollouts', { ...request, dryRun: true }),
    await stack.api.call('POST', '/rollouts', request),
  ];

  expect(answers.map(({ status }) => status)).toEqual([403, 200, 500]);
  expect(await eventsOf(stack, fleet)).toEqual([]);
});
