import elastic from '@elastic/opamp-client-node';
import { expect, onTestFinished, test } from 'vitest';
import { newUid, uidToText } from '../../src/opamp/uid.js';
import { labelOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';

const { AgentCapabilities, createOpAMPClient, RemoteConfigStatuses } = elastic;

const stack = useStack();

/** Elastic's own client, which applies whatever it is sent. */
function anElasticAgent(fleet, attributes = {}) {
  const uid = newUid();
  const agent = { id: uidToText(uid), offered: [] };
  const client = createOpAMPClient({
    endpoint: fleet.connection.url.replace('ws', 'http'),
    headers: { Authorization: `Bearer ${fleet.token}` },
    instanceUid: new Uint8Array(uid),
    heartbeatIntervalSeconds: 0.2,
    capabilities:
      AgentCapabilities.AgentCapabilities_AcceptsRemoteConfig |
      AgentCapabilities.AgentCapabilities_ReportsRemoteConfig,
    onMessage({ remoteConfig }) {
      if (!remoteConfig) return;
      const { body } = remoteConfig.config.configMap['tidegate.yaml'];
      agent.offered.push(labelOf(Buffer.from(body).toString()));
      client.setRemoteConfigStatus({
        status: RemoteConfigStatuses.RemoteConfigStatuses_APPLIED,
        lastRemoteConfigHash: remoteConfig.configHash,
      });
    },
  });
  client.setAgentDescription({ identifyingAttributes: { 'service.name': 'shop', ...attributes } });
  client.start();
  onTestFinished(() => client.shutdown());
  return agent;
}

test("Elastic's client goes through a rollout with an approval, and an SDK is left alone", async () => {
  const fleet = await aFleet(stack);
  await fleet.deploy('old');
  const agents = [anElasticAgent(fleet), anElasticAgent(fleet), anElasticAgent(fleet)];
  const sdk = anElasticAgent(fleet, { 'telemetry.sdk.language': 'nodejs' });
  await fleet.hasStats({ online: 4, inSync: 3 });

  const waves = [{ size: 1 }, { size: '100%', approval: true }];
  const rollout = await fleet.rollOut('new', { waves, soak: '300ms', allowUnknown: true });
  await rollout.reaches({ state: 'waiting_approval', wave: 2 });
  expect(agents.filter(({ offered }) => offered.includes('new'))).toHaveLength(1);

  await rollout.act('approve', { wave: 2 });
  const { counts } = await rollout.reaches('completed');

  expect(counts.succeeded).toBe(3);
  for (const agent of agents) {
    expect(agent.offered).toEqual(['old', 'new']);
    await fleet.shows(agent, { transport: 'http', config: { running: rollout.version } });
  }
  expect(sdk.offered).toEqual([]);
  await fleet.shows(sdk, { kind: 'unknown', online: true });
});
