import { expect, onTestFinished, test } from 'vitest';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, openSocket } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const stack = useStack({ processes: ['api,worker'] });

/** With these it closes one socket every two seconds. */
const SLOW = { limits: { handshakesPerSecond: 1 }, gateway: { drain: '10m' } };
const GOING_AWAY = 1001;

async function aGateway(settings) {
  const gateway = await stack.addServer('gateway', settings);
  onTestFinished(() => gateway.kill('SIGTERM'));
  return gateway;
}

async function agentsOn(gateway, fleet, count) {
  const agents = [];
  while (agents.length < count) {
    agents.push(await eventually(() => aRawAgent(fleet, { url: gateway.opampUrl })));
  }
  await fleet.hasStats({ healthy: count });
  return agents;
}

test('a gateway that is told to stop hands over its agents in turn, and serves each until then', async () => {
  const [leaving] = await Promise.all([aGateway(SLOW), aGateway()]);
  const fleet = await aFleet(stack);
  const agents = await agentsOn(leaving, fleet, 8);
  const [first, last] = [agents[0], agents.at(-1)];
  const version = await fleet.save('a');

  const stopped = leaving.kill('SIGTERM');

  expect(await first.line.closed).toBe(GOING_AWAY);
  const readiness = await fetch(`${leaving.origin}/readyz`);
  expect([readiness.status, await readiness.text()]).toEqual([
    503,
    expect.stringContaining('draining'),
  ]);
  const refusal = await openSocket(first).catch((error) => error);
  expect(refusal).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
  await stack.api.post(`${fleet.path}/actions/deploy`, { version });
  await last.applies('a');

  expect(await last.line.closed).toBe(GOING_AWAY);
  await stopped;
  await fleet.hasStats({ online: 0, inSync: 1 });
  expect(leaving.log).toContain('Draining');
});

test('a rollout waits for the agents that a drain has let go, and does not cut its waves to the rest', async () => {
  const [leaving, other] = await Promise.all([aGateway(SLOW), aGateway()]);
  const fleet = await aFleet(stack);
  const [first] = await agentsOn(leaving, fleet, 6);
  const canary = await fleet.addAgent({ url: other.opampUrl, hostName: 'canary' });
  await fleet.shows(canary, { healthy: true });
  const waves = [{ match: { name: 'canary' } }, { approval: true }];
  const rollout = await fleet.rollOut('new', { waves, allowUnknown: true });
  await rollout.reaches('waiting_approval');

  const stopped = leaving.kill('SIGTERM');
  await fleet.shows(first, { online: false });
  await rollout.act('approve', { wave: 2 });
  await stopped;

  await rollout.reaches({ reason: expect.stringContaining('for 6 agents to reconnect') });
  expect(await rollout.targets()).toMatchObject([{ agent: canary.id }]);
});

test('the only gateway does not drain, since its agents have nowhere to go', async () => {
  const only = await aGateway(SLOW);
  const agents = await agentsOn(only, await aFleet(stack), 2);

  await only.kill('SIGTERM');

  expect(await Promise.all(agents.map(({ line }) => line.closed))).toEqual([
    GOING_AWAY,
    GOING_AWAY,
  ]);
  expect(only.log).not.toContain('Draining');
});
