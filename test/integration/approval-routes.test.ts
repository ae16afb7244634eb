import { isDeepStrictEqual } from 'node:util';
import { expect, vi } from 'vitest';
import { attemptsOn } from '../support/governance/route-attempts.js';
import { observe, observeAtRest } from '../support/governance/route-observations.js';
import { aGovernedWorld } from '../support/governance/route-world.js';
import { REFUSED_CHANNEL } from '../support/outside.js';
import { propose } from '../support/proposals.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';

// Each walk makes hundreds of requests, which takes a while on a busy machine.
vi.setConfig({ testTimeout: 600_000 });

const test = scenarios(useStack({ settings: { notifications: { channels: [REFUSED_CHANNEL] } } }));

/** The operations of the OpenAPI document that change something, by method and path. */
async function changingRoutes(api) {
  const { paths } = await api.get('/openapi.json');
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods)
      .filter(([method]) => method !== 'get')
      .map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
  );
  return new Map(operations);
}

function send(world, { route, params = [], body, as = world.caller }) {
  const [method, template] = route.split(' ');
  const path = params.reduce((filled, param) => filled.replace(/{\w+}/, param), template);
  return as.call(method, path, body);
}

/** Makes every attempt that these settings have to stop, and returns the routes that it took. */
async function walk(stack, approval) {
  const world = await aGovernedWorld(stack, approval);
  const routes = await changingRoutes(stack.api);
  const attempts = attemptsOn(world).filter(
    ({ under }) => !under || under.some((setting) => approval[setting]),
  );
  let before = await observeAtRest(world);

  for (const attempt of attempts) {
    const title = `${attempt.route} ${attempt.what ?? ''}`;
    const { status, body } = await send(world, attempt);
    expect({ status, body }, `${title}: ${body.detail ?? status}`).toMatchObject(attempt.answer);
    expect(routes.get(attempt.route).responses, title).toHaveProperty(
      status < 300 ? String(status) : 'default',
    );

    await attempt.afterwards?.();
    if (attempt.changes) before = await expectWayBack(world, before, attempt.changes, title);
    else expect(await observe(world), title).toEqual(before);
  }
  return new Set(attempts.map(({ route }) => route));
}

async function expectWayBack(world, before, agents, title) {
  const after = await observeAtRest(world);
  const changed = Object.keys(after.offers).filter(
    (agent) => !isDeepStrictEqual(after.offers[agent], before.offers[agent]),
  );
  expect(changed.sort(), title).toEqual(agents.toSorted());
  expect(after.membership, title).toEqual(before.membership);
  expect(after.settings, title).toEqual(before.settings);
  for (const agent of agents) {
    const explained = await world.caller.get(`/agents/${world.agents[agent].id}/explain`);
    expect(explained.source, title).toBe('default');
  }
  return after;
}

test('with approvals on, no route changes membership or an offer unreviewed, but the ways back', async (stack) => {
  const walked = await walk(stack, { membership: true, deploy: true });

  const routes = [...(await changingRoutes(stack.api)).keys()];
  const unwalked = routes.filter((route) => !walked.has(route));
  expect(unwalked, 'Add attempts on these to route-attempts.ts').toEqual([]);
});

test('approval.deploy alone stops all that would change an offer', async (stack) => {
  await walk(stack, { deploy: true });
});

test('approval.membership alone stops all that would change membership', async (stack) => {
  await walk(stack, { membership: true });
});

test('the membership changes that approval.deploy lets by offer nothing new', async (stack) => {
  const world = await aGovernedWorld(stack, { deploy: true });
  const { main, open } = world.fleets;
  const { unassigned, excluded, outsider, member, degraded, firstFlagged } = world.agents;
  const before = await observeAtRest(world);

  for (const [operation, fields] of [
    ['add', { fleet: main, agents: [unassigned, excluded] }],
    ['move', { fleet: open, to: main, agents: [outsider] }],
    ['move', { fleet: main, to: open, agents: [degraded, firstFlagged] }],
    ['move', { fleet: open, to: main, agents: [degraded, firstFlagged] }],
    ['remove', { fleet: main, agents: [member] }],
  ]) {
    await (await propose(stack.api, operation, fields)).reaches('completed');

    const { offers } = await observeAtRest(world);
    for (const [agent, { received }] of Object.entries(offers)) {
      expect(received, `${operation}: ${agent}`).toEqual(before.offers[agent].received);
    }
  }
});
