import { append, CHAIN_START } from '../../../src/domain/audit/chain.js';

const second = (count) => count * 1000;

/**
 * A record in which every check holds. Fleet `edge` has a deploy, a rollout with a pause and a gate,
 * and a bad rollout. `late` misses the waves, and `mover` comes over from `east`.
 */
export function aRecord() {
  const versions = [
    aVersion('east', 1),
    aVersion('edge', 1),
    aVersion('edge', 2),
    { ...aVersion('edge', 3), isBad: true },
  ];
  const agents = [
    anAgent('first', 1, { 'edge-1': 2, 'edge-2': 11, 'edge-3': 41 }),
    anAgent('second', 2, { 'edge-1': 2, 'edge-2': 21 }),
    anAgent('late', 1, { 'edge-1': 2, 'edge-2': 31 }),
    { ...anAgent('mover', 3, { 'east-1': 2, 'edge-2': 51 }), home: 'east' },
  ];
  agents[0].offers.push({ label: 'edge-2', at: second(45) });
  const audit = aChain([
    { at: 1, action: 'fleet.deploy', reason: 'key' },
    { at: 10, action: 'rollout.wave_started', subject: 'rollout/good', after: { wave: 1 } },
    { at: 20, action: 'rollout.wave_started', subject: 'rollout/good', after: { wave: 2 } },
    { at: 30, action: 'rollout.completed', subject: 'rollout/good', after: { wave: 2 } },
    { at: 40, action: 'rollout.wave_started', subject: 'rollout/bad', after: { wave: 1 } },
  ]);
  const good = { gate: 2, approvedAt: second(19), pause: { from: second(12), to: second(17) } };

  return {
    writes: [{ action: 'fleet.deploy', path: '/deploy', key: 'key' }],
    versions,
    deploys: ['east-1', 'edge-1'].map((label) => ({ label, sentAt: second(1) })),
    rollouts: [
      { id: 'good', label: 'edge-2', soakMs: second(3), ...good },
      { id: 'bad', label: 'edge-3', soakMs: second(3), isBad: true },
    ],
    moves: [{ id: 'move', to: 'edge', agents: ['mover'], mustFail: false, approvedAt: second(50) }],
    defaults: { edge: versions[2] },
    auditHeads: [audit.at(-1)].map(({ seq, hash }) => ({ seq, hash })),
    agents,
    processes: [{ name: 'api-1' }],
    stored: {
      agents: agents.map(asShown),
      versions: Object.fromEntries(versions.map(({ id, body }) => [id, { files: [{ body }] }])),
      rollouts: {
        good: { state: 'completed', targets: [aTarget('first', 1), aTarget('second', 2)] },
        bad: { state: 'rolled_back', targets: [aTarget('first', 1)] },
      },
      proposals: {
        move: { state: 'completed', reviewer: 'admin', counts: { failed: 0, rollback_failed: 0 } },
      },
      audit,
      verification: { ok: true },
    },
  };
}

function aVersion(fleet, number) {
  const label = `${fleet}-${number}`;
  return { id: label, label, fleet, number, body: `the text of ${label}` };
}

function anAgent(name, ring, secondsByLabel) {
  const offers = Object.entries(secondsByLabel).map(([label, at]) => ({ label, at: second(at) }));
  const state = { connected: true, running: 'edge-2' };
  return { id: name, name, ring, home: 'edge', fleet: 'edge', offers, ...state };
}

function asShown({ id, name, fleet, running }) {
  const config = { desired: running, running, status: 'applied' };
  return { id, name, fleet, online: true, healthy: true, config };
}

function aTarget(agent, wave) {
  return { agent, wave, state: 'succeeded' };
}

function aChain(entries) {
  const blank = { actor: 'admin', outcome: 'succeeded', subject: '', fleets: [], agents: [] };
  let head = CHAIN_START;
  return entries.map(({ at, ...entry }) => {
    const whole = { ...blank, reason: null, before: null, after: null, ...entry };
    head = append(head, whole, new Date(second(at)));
    return { ...head, time: head.time.toISOString() };
  });
}
