import { expect, test } from 'vitest';
import { freePort } from '../../../src/dev/embedded/ports.js';
import { occupy } from '../../unit/embedded/support.js';
import { aHost } from './host.js';

/**
 * Declares the tests that every agent type has to pass. `agent` has what `aHost` needs, and:
 *
 * - `config(host, label)`, whose effect `works(host, label)` waits for;
 * - `invalid(host)` and `unstartable(host, busyPort)`, each a `body` and the agent's `words` on it;
 * - `prepare(host)`, if the host needs files of its own.
 */
export function keepsTheCommonPromises(stack, agent) {
  test('its version is reported, and each good config takes effect', async () => {
    const { host } = await aRunningHost(stack, agent);
    await host.shows({
      type: agent.type,
      collectorVersion: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    });

    await host.runs(await host.deploy(agent.config(host, 'second')));

    await agent.works(host, 'second');
  });

  test("a bad config is refused in the validator's words, and the agent runs on", async () => {
    const { host, version } = await aRunningHost(stack, agent);
    const { body, words } = agent.invalid(host);

    await host.deploy(body);

    expect(await host.refusal()).toContain(words);
    await host.shows({ healthy: true, config: { running: version } });
    await agent.works(host, 'first');
    expect(host.starts()).toBe(1);
  });

  test('a config that passes the validator but does not start is reverted', async () => {
    const { host } = await aRunningHost(stack, agent);
    const busyPort = await freePort();
    await occupy(busyPort);
    const { body, words } = agent.unstartable(host, busyPort);

    await host.deploy(body);

    expect(await host.refusal()).toContain(words);
    expect(host.read(agent.configName)).toBe(agent.config(host, 'first'));
    await agent.works(host, 'first');
  });
}

/** A host whose agent runs the config with the label `first`. */
export async function aRunningHost(stack, agent) {
  const host = await aHost(stack, agent);
  await host.supervise(agent.prepare?.(host));
  const version = await host.deploy(agent.config(host, 'first'));
  await host.runs(version);
  await agent.works(host, 'first');
  return { host, version };
}
