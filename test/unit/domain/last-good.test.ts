import { expect, test } from 'vitest';
import { recordConfigReport, recordOffer } from '../../../src/domain/agent/config-progress.js';
import { updateLastGood } from '../../../src/domain/agent/last-good.js';
import { initialStatus } from '../../../src/domain/agent/status.js';
import { awaitsWord, beginTrial, recordHealth } from '../../../src/domain/agent/trial.js';
import { updateTrial } from '../../../src/domain/agent/trial.js';

const MINUTE = 60_000;

/** Feeds a status as a gateway does. A version's hash is its name. */
function anAgent(...applied) {
  let now = new Date(0);
  let attempt = 0;
  const status = initialStatus('websocket', now);
  const settle = (isHeld) => {
    updateTrial(status, now);
    updateLastGood(status, isHeld);
  };
  const agent = {
    status,
    wait: (millis) => (now = new Date(now.getTime() + millis)),
    isOffered(version, hash = version) {
      beginTrial(status, hash, ++attempt, now);
      recordOffer(status, { content: { version, hash }, attempt });
    },
    reports(state, hash) {
      recordConfigReport(status, { hash, state, error: '' }, undefined, now);
      settle(false);
    },
    turns(healthy, { isHeld = false, ...report } = {}) {
      const error = healthy ? '' : 'exit code=1';
      recordHealth(status, { healthy, status: '', error, startTime: null, ...report }, now);
      settle(isHeld);
    },
  };
  for (const version of applied) {
    agent.isOffered(version);
    agent.reports('applied', version);
    agent.turns(true);
  }
  return agent;
}

test('a version that crashes soon after APPLIED is not the last good one, unless it recovers', () => {
  const agent = anAgent('a', 'b');
  expect(agent.status.goodVersion).toBe('b');

  agent.wait(MINUTE);
  agent.turns(false);
  expect(agent.status.goodVersion).toBe('a');

  agent.turns(true);
  expect(agent.status.goodVersion).toBe('b');
});

test('nor is one that is reported as FAILED after APPLIED', () => {
  const agent = anAgent('a', 'b');

  agent.reports('failed', 'b');

  expect(agent.status.goodVersion).toBe('a');
});

test('a version stays good when it fails only once the export tap is added', () => {
  const agent = anAgent('a', 'b');

  agent.isOffered('b', 'b with the tap');
  agent.reports('applied', 'b with the tap');
  agent.reports('failed', 'b with the tap');

  expect(agent.status.goodVersion).toBe('b');
});

test.each([
  ['it has run well for long', ['a', 'b'], 60 * MINUTE, false],
  ['there is none before it', ['b'], MINUTE, false],
  ['the agent is on it in place of a failed one', ['a', 'b'], MINUTE, true],
])('a version stays good through an illness if %s', (_why, applied, millis, isHeld) => {
  const agent = anAgent(...applied);

  agent.wait(millis);
  agent.turns(false, { isHeld });

  expect(agent.status.goodVersion).toBe('b');
});

test.each([{ error: 'Supervisor is shutdown' }, { status: 'StatusStopping', error: '' }])(
  'a version stays good through a shutdown that reports %j',
  (report) => {
    const agent = anAgent('a', 'b');

    agent.turns(false, report);

    expect(agent.status.goodVersion).toBe('b');
  },
);

test('an APPLIED from before an unanswered offer does not show that the agent is back', () => {
  const agent = anAgent('a');
  agent.isOffered('b');

  agent.isOffered('a');
  expect([agent.status.appliedAt, awaitsWord(agent.status)]).toEqual([null, true]);

  agent.turns(true);
  expect([agent.status.appliedAt, awaitsWord(agent.status)]).toEqual([new Date(0), false]);
});
