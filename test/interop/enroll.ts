import { expect } from 'vitest';
import { aFleet } from '../support/fleet.js';
import { membersOf } from '../support/stored.js';
import { until } from '../support/until.js';

/** Starts the host from the snippet that `api` gives with a new token. */
export async function enroll(stack, host, { localConfig, api = stack.api } = {}) {
  const fleet = await aFleet(stack);
  const labels = { fleet: fleet.name };
  const { snippet } = await api.post('/enrollment-tokens', { name: 'hosts', labels });
  await host.start(snippet, localConfig);
  const agent = await until(async () => (await membersOf(stack, fleet))[0]);
  await fleet.shows(agent, { kind: 'collector', healthy: true, build: expect.any(String) });
  return { fleet, agent, snippet };
}
