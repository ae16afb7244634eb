import { beforeAll, expect, test } from 'vitest';
import { aFleet } from '../support/fleet.js';
import { propose } from '../support/proposals.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { enroll } from './enroll.js';
import { aHost, COLD_BUILD_MS, findBinaries } from './host.js';

// A collector restarts once for each new config, so any further restart would be a crash. And a
// proposal completes only if its agent never reported FAILED.

let binaries;
beforeAll(async () => {
  binaries = await findBinaries();
}, COLD_BUILD_MS);

const stack = useStack();

async function carryOut(operation, request) {
  const proposal = await propose(stack.api, operation, request);
  const ended = await proposal.reaches({ endedAt: expect.any(String) });
  expect(ended, ended.reason).toMatchObject({
    state: 'completed',
    targets: [{ outcome: 'completed', error: null }],
  });
  return ended.targets[0].version;
}

/** A member of a fleet, and a second fleet that serves a config labelled `second`. */
async function aCollectorAndTwoFleets(host, options) {
  const { fleet: from, agent } = await enroll(stack, host, options);
  const to = await aFleet(stack, { running: host.config('second') });
  const agents = [agent];
  return {
    from,
    to,
    agent,
    move: () => carryOut('move', { fleet: from, to, agents, configPolicy: 'deploy' }),
    remove: () => carryOut('remove', { fleet: to, agents, configPolicy: 'restore' }),
    async runs(label, { version, ...fields }) {
      const config = { status: 'applied', desired: version, running: version };
      await from.shows(agent, { ...fields, config, online: true, healthy: true, claimedBy: null });
      expect(await host.stamp()).toBe(label);
    },
  };
}

test('a collector moves between fleets, leaves with its earlier version, and keeps running', async () => {
  const host = await aHost(binaries);
  const { from, to, move, remove, runs } = await aCollectorAndTwoFleets(host);
  const first = await from.deploy(host.config('first'));
  await runs('first', { version: first, fleet: from.name });

  await move();
  await runs('second', { version: to.version, fleet: to.name });

  await remove();
  await runs('first', { version: first, fleet: null });
});

test("a collector that came with a local config leaves with it, less the supervisor's additions", async () => {
  const host = await aHost(binaries);
  const localConfig = host.config('local');
  const { to, agent, move, remove, runs } = await aCollectorAndTwoFleets(host, { localConfig });
  expect(await host.stamp()).toBe('local');
  await eventually(async () => {
    const { files } = await stack.api.get(`/agents/${agent.id}/effective-config`);
    expect(files[0].body).toContain('os.type');
  });

  await move();
  await runs('second', { version: to.version, fleet: to.name });

  const version = await remove();
  await runs('local', { version, fleet: null });
  const { files } = await stack.api.get(`/versions/${version}`);
  expect(files[0].body).toContain('value: local');
  expect(files[0].body).not.toMatch(/os\.type|grpc/);
});
