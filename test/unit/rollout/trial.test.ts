import { expect, test } from 'vitest';
import { initialStatus } from '../../../src/domain/agent/status.js';
import * as trial from '../../../src/domain/agent/trial.js';

const at = (seconds) => new Date(seconds * 1000);

/** One message, recorded in the gateway's order. */
const message =
  ({ health, state }) =>
  (status, now) => {
    trial.recordSignOfLife(status, now);
    if (health) trial.recordHealth(status, { status: '', error: '', ...health }, now);
    if (state) Object.assign(status, { reportedHash: 'new', reportedState: state });
    trial.updateTrial(status, now);
  };

const ping = message({});
const applied = message({ state: 'applied' });
const applying = message({ state: 'applying' });
const up = (startTime) => message({ health: { healthy: true, startTime } });
const down = (details) => message({ health: { healthy: false, startTime: null, ...details } });
const goodbye = (status, now) => trial.recordLeaving(status, true, now);
const vanish = (status, now) => trial.recordLeaving(status, false, now);
const retry = (status, now) => trial.beginTrial(status, 'new', 2, now);

/** An agent that ran well on another config is put on trial at 0. Events are `[second, event]`. */
function statusAfter(events, before = { healthy: true, startTime: '1' }) {
  const status = { ...initialStatus('websocket', at(0)), ...before };
  trial.beginTrial(status, 'new', 1, at(0));
  for (const [second, event] of events) event(status, at(second));
  return status;
}

const CAME_UP = [
  [0, applying],
  [1, down({ status: 'StatusStopping' })],
  [2, up('2')],
  [3, applied],
];

test.each([
  ['does not begin before APPLIED', [[5, up('2')]], null],
  ['begins with APPLIED, and silence adds nothing', CAME_UP, 0],
  ['grows up to a sign of life', [...CAME_UP, [10, ping]], 7000],
  [
    'leaves out time offline',
    [...CAME_UP, [5, ping], [6, vanish], [60, trial.recordReturn], [61, ping]],
    3000,
  ],
  ['stops with bad health', [...CAME_UP, [9, down({})], [20, ping]], null],
  ['stops when another config is reported', [...CAME_UP, [9, applying]], null],
  [
    'starts again after a clean shutdown',
    [...CAME_UP, [9, ping], [9, goodbye], [20, trial.recordReturn], [20, up('3')], [21, ping]],
    1000,
  ],
  ['starts again with a retry', [...CAME_UP, [9, ping], [9, retry], [10, ping]], 1000],
])('the soak %s', (_, events, soakedMs) => {
  expect(statusAfter(events)).toMatchObject({ soakedMs });
});

test('an agent that reports no health soaks on its status', () => {
  const events = [
    [1, applied],
    [4, ping],
  ];
  expect(statusAfter(events, {})).toMatchObject({ healthy: null, soakedMs: 3000 });
});

const RESTARTED = 'Restarted again after it came up.';
const STOPPING = down({ status: 'StatusStopping' });
const STOPPED = 'Turned unhealthy (StatusStopping).';
const SHUTDOWN = down({ error: 'Supervisor is shutdown' });

test.each([
  ['an error', [[10, down({ error: 'boom' })]], 'boom', 12],
  ['bad health without a word, which may be a stop,', [[10, down({})]], 'Turned unhealthy.', 25],
  [
    'such a stop that ends in an error',
    [
      [10, down({})],
      [11, down({ error: 'exit code=1' })],
    ],
    'exit code=1',
    13,
  ],
  [
    'a second stop after one that was asked for',
    [
      [4, trial.expectRestart],
      [5, down({})],
      [6, up(null)],
      [10, down({})],
    ],
    'Turned unhealthy.',
    25,
  ],
  ['a new start time', [[10, up('3')]], RESTARTED, 12],
  [
    'an error that is over before the next write',
    [
      [10, down({ error: 'boom' })],
      [10, up('2')],
    ],
    'boom',
    12,
  ],
  ['a stop that no goodbye follows', [[10, STOPPING]], STOPPED, 25],
  [
    'a stop after which it is up again',
    [
      [10, STOPPING],
      [11, up('3')],
    ],
    STOPPED,
    13,
  ],
  [
    'an error that a goodbye follows too late',
    [
      [10, down({ error: 'boom' })],
      [13, goodbye],
    ],
    'boom',
    12,
  ],
])('%s is a relapse', (_, events, relapse, countsAt) => {
  expect(statusAfter([...CAME_UP, ...events])).toMatchObject({
    relapse,
    relapseCountsAt: at(countsAt),
  });
});

test.each([
  ['an error just before a goodbye', [...CAME_UP, [10, down({ error: 'boom' })], [11, goodbye]]],
  ['a slow shutdown', [...CAME_UP, [10, STOPPING], [20, goodbye]]],
  ["a supervisor's shutdown without a goodbye", [...CAME_UP, [10, SHUTDOWN], [99, up('3')]]],
  ['a restart that was asked for', [...CAME_UP, [9, trial.expectRestart], [10, up('3')]]],
  [
    'a wordless stop that was asked for',
    [...CAME_UP, [9, trial.expectRestart], [9, ping], [10, down({})], [11, up(null)]],
  ],
  ['a slow shutdown without a word', [...CAME_UP, [10, down({})], [20, SHUTDOWN]]],
  ['an error before a retry', [...CAME_UP, [10, down({ error: 'boom' })], [20, retry]]],
  ['an error while it applies', [CAME_UP[0], [1, down({ error: 'boom' })]]],
  [
    'a first restart just after APPLIED',
    [
      [1, applied],
      [1.5, down({ status: 'StatusStarting' })],
      [2, up('2')],
    ],
  ],
])('%s is no relapse', (_, events) => {
  expect(statusAfter(events)).toMatchObject({ relapse: null, relapseCountsAt: null });
});

test('a first restart long after APPLIED is a relapse', () => {
  const events = [
    [1, applied],
    [9, up('2')],
  ];
  expect(statusAfter(events).relapse).toBe(RESTARTED);
});

test('bad health just after APPLIED is a relapse, even without a cause', () => {
  const status = statusAfter([
    [1, applied],
    [1.5, down({})],
    [2, up('1')],
  ]);

  expect(status.relapse).toBe('Turned unhealthy.');
});
