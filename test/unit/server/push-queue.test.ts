import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { PushQueue } from '../../../src/gateway/push-queue.js';

const AGENTS = 5000;
const MS_PER_OFFER = 0.5;

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** Pushes to all agents, on a gateway that gets this share of a core. */
function pushWith(share, areWritesBehind = () => false) {
  const sent = [];
  const busyMs = () => sent.length * MS_PER_OFFER;
  const startedAt = Date.now();
  vi.spyOn(performance, 'now').mockImplementation(() => Date.now() - startedAt + busyMs());
  vi.spyOn(process, 'cpuUsage').mockImplementation((before) => ({
    user: busyMs() * 1000 * share - (before?.user ?? 0),
    system: 0,
  }));
  const queue = new PushQueue((session) => sent.push(session) > 0, areWritesBehind);
  const link = { transport: 'websocket' };
  const sessions = Array.from({ length: AGENTS }, () => ({ link }));
  for (const session of sessions) queue.add(session);
  queue.run();
  return { queue, sent, sessions };
}

test('a gateway with a core to itself waits for nothing', () => {
  const { sent } = pushWith(1, () => true);
  vi.advanceTimersByTime(1);
  expect(sent).toHaveLength(AGENTS);
});

test('a starved gateway waits for answers before it sends more', () => {
  const { queue, sent } = pushWith(0.2);
  vi.advanceTimersByTime(500);
  expect(sent).toHaveLength(1000);

  for (const session of sent.slice(0, 300)) queue.noteAnswer(session);
  vi.advanceTimersByTime(500);
  expect(sent).toHaveLength(1300);
});

test('a starved gateway sends no more while its writes are behind', () => {
  let areWritesBehind = true;
  const { sent } = pushWith(0.2, () => areWritesBehind);
  const first = sent.length;
  vi.advanceTimersByTime(10_000);
  expect(sent).toHaveLength(first);

  areWritesBehind = false;
  vi.advanceTimersByTime(100);
  expect(sent).toHaveLength(first + 1000);
});

test("on a starved gateway no offer jumps the queue, but a poller's, which has no other way", () => {
  const { queue, sessions } = pushWith(0.2);
  const poller = { link: { transport: 'http' } };
  queue.add(poller);

  const heldBack = [sessions[0], sessions.at(-1), poller].map((each) => queue.holdsBack(each));

  expect(heldBack).toEqual([false, true, false]);
});

test('agents that never answer do not keep the others from their offer', () => {
  const { queue, sent } = pushWith(0.2);
  for (let tenths = 0; tenths < 150; tenths++) {
    vi.advanceTimersByTime(100);
    queue.noteAnswer(sent.at(-1));
  }
  expect(new Set(sent).size).toBe(AGENTS);
});
