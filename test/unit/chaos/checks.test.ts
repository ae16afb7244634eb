import { describe, expect, test } from 'vitest';
import { checkAcknowledged } from '../../../chaos/checks/acknowledged.js';
import { checkAudit } from '../../../chaos/checks/audit.js';
import { checkConvergence } from '../../../chaos/checks/convergence.js';
import { checkAll } from '../../../chaos/checks/index.js';
import { checkOutcomes } from '../../../chaos/checks/outcomes.js';
import { checkWaves } from '../../../chaos/checks/waves.js';
import { aRecord } from './record.js';

test('a sound record passes all five checks', () => {
  expect(checkAll(aRecord()).map(({ breaches }) => breaches)).toEqual([[], [], [], [], []]);
});

/** Each case doctors a sound record, and is named by words of the breach that it must cause. */
function finds(check, cases) {
  describe(check.name, () => {
    test.each(Object.entries(cases))('finds "%s"', (words, doctor) => {
      const record = aRecord();
      doctor(record);
      expect(check(record)).toContainEqual(expect.stringContaining(words));
    });
  });
}

function gets(name, label, seconds) {
  return ({ agents }) => {
    const { offers } = agents.find((agent) => agent.name === name);
    offers.push({ label, at: seconds * 1000 });
    offers.sort((left, right) => left.at - right.at);
  };
}

finds(checkAcknowledged, {
  'was made 0 times': ({ stored }) => stored.audit.shift(),
  'was made 2 times': ({ stored }) => stored.audit.push(stored.audit[0]),
  '(edge-1) is not stored': ({ stored }) => delete stored.versions['edge-1'],
  '(edge-2) is not stored': ({ stored }) => (stored.versions['edge-2'].files[0].body = 'other'),
  'Rollout good is gone': ({ stored }) => delete stored.rollouts.good,
  'its review, is gone': ({ stored }) => (stored.proposals.move.reviewer = null),
});

finds(checkWaves, {
  'before its deploy': gets('first', 'edge-1', 0),
  'before a deploy or rollout, which never came': gets('first', 'edge-9', 60),
  'before the start of wave 2': gets('second', 'edge-2', 19.5),
  'before the promotion, at': gets('late', 'edge-2', 29),
  'before the promotion, which never came': gets('late', 'edge-3', 42),
  'before the approval of its move, at': gets('mover', 'edge-2', 49),
  'before the approval of its move, which never came': gets('first', 'east-1', 60),
  'before the approval, at': ({ rollouts }) => (rollouts[0].approvedAt = 22_000),
  'before the approval, which never came': ({ rollouts }) => delete rollouts[0].approvedAt,
  "before the end of wave 1's soak, at": ({ agents }) => (agents[0].offers[1].at = 20_000),
  "before the end of wave 1's soak, which never came": ({ agents }) => agents[0].offers.splice(1),
  'first got edge-2 at 00:00:11.000, before the start of wave 2': ({ agents }) =>
    (agents[0].ring = 2),
  'before a healthy first wave': gets('second', 'edge-3', 44),
  'during a pause': ({ rollouts }) => (rollouts[0].pause.to = 25_000),
});

finds(checkOutcomes, {
  'is rolled_back, not completed': ({ stored }) => (stored.rollouts.good.state = 'rolled_back'),
  'is completed, not rolled_back': ({ stored }) => (stored.rollouts.bad.state = 'completed'),
  'is failed, not completed': ({ stored }) => (stored.proposals.move.state = 'failed'),
  'is completed, not failed': ({ moves }) => (moves[0].mustFail = true),
  '"rollback_failed":1': ({ stored }) => (stored.proposals.move.counts.rollback_failed = 1),
  'sent back from edge-2 to edge-1': gets('second', 'edge-1', 25),
});

finds(checkConvergence, {
  'is not connected': ({ agents }) => (agents[0].connected = false),
  'runs edge-3, not edge-2': ({ agents }) => (agents[0].running = 'edge-3'),
  'has no record': ({ stored }) => stored.agents.pop(),
  'has a second record': ({ stored }) => stored.agents.push({ id: 'clone', name: 'first' }),
  'is shown in east': ({ stored }) => (stored.agents[3].fleet = 'east'),
  'is shown as offline': ({ stored }) => (stored.agents[0].online = false),
  'is shown as unhealthy': ({ stored }) => (stored.agents[0].healthy = false),
  '"status":"applying"': ({ stored }) => (stored.agents[0].config.status = 'applying'),
  'api-1 is not ready': ({ processes }) => (processes[0].trouble = 'It has crashed.'),
});

finds(checkAudit, {
  'Tidegate says: broken': ({ stored }) => (stored.verification = { ok: false, fault: 'broken' }),
  'Event 2 has been edited': ({ stored }) => (stored.audit[1].actor = 'other'),
  'Event 2 is missing': ({ stored }) => stored.audit.splice(1, 1),
  'an earlier round ended, is gone': ({ stored }) => stored.audit.pop(),
});
