import { expect } from 'vitest';
import { uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';

/**
 * Starts a host under `tidegate supervise` with the fleet's token, and returns its agent once that
 * is healthy. `options` are those of `host.supervise`: `binary`, `files` and `flags`.
 */
export async function joinSupervised(stack, fleet, host, { flags = [], ...options } = {}) {
  const name = uniqueName('host');
  const connection = { server: stack.opampUrl, token: fleet.token };
  await host.supervise({ ...connection, ...options, flags: ['--name', name, ...flags] });
  const agent = await until(async () => {
    const { items } = await stack.api.get(`/agents?fleet=${fleet.name}`);
    return items.find((each) => each.name === name);
  });
  return fleet.shows(agent, { kind: 'collector', healthy: true, build: expect.any(String) });
}
