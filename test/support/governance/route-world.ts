import { expect } from 'vitest';
import { apiClient } from '../api.js';
import { aConfig } from '../configs.js';
import { aFleet } from '../fleet.js';
import { aStoredRelease, REFUSED_CHANNEL } from '../outside.js';
import { aPool, propose } from '../proposals.js';
import { aScript, inRing, ring } from '../rollouts.js';

const refusing = (label) => ({ behaviour: aScript({ [label]: { fail: 'no' } }).behaviour });

/**
 * Something for every route to take hold of. The caller, who is an admin, has asked for all of it.
 * `open` and `rival` are the fleets without approvals.
 */
export async function aGovernedWorld(stack, approval) {
  const pool = await aPool(stack, [{ localConfig: aConfig('own') }, {}]);
  const [unassigned, pinned] = pool.agents;
  const [{ main, members, versions }, waiting, paused, open, empty] = await Promise.all([
    aFleetWithFlags(stack),
    aFleetWithWaitingWave(stack),
    aFleetPausedOnFailures(stack),
    aFleet(stack, { agents: 1, running: 'open' }),
    aFleet(stack),
  ]);
  await completed(stack, 'add', { fleet: main, agents: [pinned] });
  await completed(stack, 'remove', { fleet: main, agents: [members.excluded] });
  await main.shows(members.excluded, { fleet: null, excludedFrom: [main.name] });
  const { rival, contested } = await aConflict(stack, main, pool);

  const governed = [main, waiting, paused, empty];
  for (const fleet of governed) await stack.api.patch(fleet.path, { approval });

  const callers = await callersOf(stack);
  const addition = { fleet: main, agents: [unassigned], configPolicy: 'deploy' };
  return {
    ...callers,
    pool,
    versions,
    fleets: { main, waiting, paused, empty, open, rival },
    agents: {
      ...members,
      unassigned,
      pinned,
      contested,
      outsider: open.agents[0],
      admitted: waiting.agents[0],
      notAdmitted: waiting.agents[1],
      failedInRollout: paused.agents[0],
      sparedByPause: paused.agents[1],
    },
    ownProposal: await propose(stack.api, 'add', addition),
    othersProposal: await propose(callers.colleague, 'add', addition),
    release: await aStoredRelease(stack),
    failedDelivery: await stack.api.post(
      `/notifications/channels/${REFUSED_CHANNEL.name}/actions/test`,
    ),
  };
}

async function aFleetWithFlags(stack) {
  const { api } = stack;
  const specs = [{ localConfig: aConfig('own') }, refusing('current'), {}, {}, {}, {}];
  const main = await aFleet(stack, { agents: specs, running: 'earlier' });
  const [member, degraded, excluded, ...flagged] = main.agents;
  const current = await main.deploy('current');
  await main.shows(degraded, { config: { status: 'degraded' } });
  await main.hasStats({ inSync: specs.length - 1 });

  const versions = {
    earlier: main.version,
    current,
    flagged: await main.save('flagged'),
    unreviewed: await main.save('unreviewed'),
  };
  const members = { member, degraded, excluded };
  // One flag for each way of switching one off.
  for (const [index, name] of ['first', 'second', 'third'].entries()) {
    const variants = [{ name: 'on', version: versions.flagged, match: { 'tags.flag': name } }];
    await api.patch(`/agents/${flagged[index].id}`, { tags: { flag: name } });
    await api.put(`${main.path}/flags/${name}`, { enabled: true, variants });
    members[`${name}Flagged`] = flagged[index];
  }
  const variants = [{ name: 'on', version: versions.unreviewed }];
  await api.put(`${main.path}/flags/dormant`, { enabled: false, variants });
  return { main, members, versions };
}

async function aFleetWithWaitingWave(stack) {
  const fleet = await aFleet(stack, { agents: [inRing('a'), {}], running: 'old' });
  const rollout = await fleet.rollOut('next', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');
  return Object.assign(fleet, { rollout });
}

async function aFleetPausedOnFailures(stack) {
  const agents = [inRing('a', refusing('next')), {}];
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const rollout = await fleet.rollOut('next', { waves: [ring('a')], onFailure: 'pause' });
  await rollout.reaches('paused');
  return Object.assign(fleet, { rollout });
}

/** `main` would take the agent if it lost its name, or if `rival` lost its rule. */
async function aConflict(stack, main, pool) {
  const rival = await aFleet(stack, { rules: [pool.rule({ name: 'contested' })] });
  const { rules } = await main.get();
  await stack.api.put(`${main.path}/rules`, {
    rules: [...rules, pool.rule({ 'host.name': 'contested' }), pool.rule({ name: 'chosen' })],
  });
  // Only now, since rules that overlap on a known agent are refused.
  const contested = await pool.addAgent({ hostName: 'contested' });
  await pool.shows(contested, { fleet: null, conflicts: [expect.any(String), expect.any(String)] });
  return { rival, contested };
}

async function completed(stack, operation, fields) {
  await (await propose(stack.api, operation, fields)).reaches('completed');
}

async function callersOf(stack) {
  const { id, token } = await stack.api.post('/users/admin/tokens', { name: 'second' });
  return {
    caller: stack.api,
    secondToken: { ...apiClient(stack.api.origin, token), id },
    colleague: await stack.user('admin'),
    bystander: await stack.user('viewer'),
  };
}
