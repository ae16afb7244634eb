import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { PushQueue } from '../../../src/gateway/push-queue.js';

const AGENTS = 5000;
const MS_PER_OFFER = 0.1;

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** Pushes to all agents, on a gateway that gets this share of a core. */
function pushWith(share) {
  const sent = [];
  const busyMs = () => sent.length * MS_PER_OFFER;
  const startedAt = Date.now();
  vi.spyOn(performance, 'now').mockImplementation(() => Date.now() - startedAt + busyMs());
  vi.spyOn(process, 'cpuUsage').mockImplementation((before) => ({
    user: busyMs() * 1000 * share - (before?.user ?? 0),
    system: 0,
  }));
  const queue = new PushQueue((session) => sent.push(session) > 0);
  for (let id = 0; id < AGENTS; id++) queue.add({ id });
  queue.run();
  return { queue, sent };
}

test('a gateway with a core to itself sends all offers at once', () => {
  expect(pushWith(1).sent).toHaveLength(AGENTS);
});

test('a starved gateway waits for answers before it sends more', () => {
  const { queue, sent } = pushWith(0.2);
  vi.advanceTimersByTime(500);
  expect(sent).toHaveLength(1000);

  for (const session of sent.slice(0, 300)) queue.noteAnswer(session);
  vi.advanceTimersByTime(500);
  expect(sent).toHaveLength(1300);
});

test('agents that never answer do not keep the others from their offer', () => {
  const { queue, sent } = pushWith(0.2);
  for (let tenths = 0; tenths < 150; tenths++) {
    vi.advanceTimersByTime(100);
    queue.noteAnswer(sent.at(-1));
  }
  expect(new Set(sent).size).toBe(AGENTS);
});
