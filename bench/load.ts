// The load generator of every benchmark: simulated agents, in processes of their own.
import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { cpuSeconds } from './processes.js';
import { PATIENCE_MS, until } from './waiting.js';

const GENERATOR = new URL('./generator.ts', import.meta.url);
/** Heartbeats alone stay below this share of one core, for each process. */
const QUIET = { share: 0.15, forMs: 500 };

export class Load {
  generators = [];
  requests = 0;

  get pids() {
    return this.generators.map(({ pid }) => pid);
  }

  /** Starts one more process, and returns once the server has answered all its agents. */
  async connect(options) {
    const generator = fork(GENERATOR, [JSON.stringify(options)]);
    this.generators.push(generator);
    await answerOf(generator, 'connected');
  }

  /** The seconds from the start of `call` until the last agent has an offer. */
  async timeOffers(call) {
    await this.ask('expectOffers');
    const calledAt = Date.now();
    await call();
    return (Math.max(...(await this.ask('lastOfferAt'))) - calledAt) / 1000;
  }

  connected() {
    return this.sumOf('connected');
  }

  /** How many offers have ever arrived. */
  offers() {
    return this.sumOf('offers');
  }

  drop(which = {}) {
    return this.ask('drop', which);
  }

  /** So that what is left of one round does not count against the next. */
  untilQuiet(serverPids) {
    const pids = [...this.pids, ...serverPids];
    return until(async () => {
      const before = cpuSeconds(pids);
      await delay(QUIET.forMs);
      return cpuSeconds(pids) - before < (pids.length * QUIET.share * QUIET.forMs) / 1000;
    });
  }

  async stop() {
    const running = this.generators.splice(0).filter((generator) => generator.kill());
    await Promise.all(running.map((generator) => once(generator, 'exit')));
  }

  async sumOf(request) {
    return (await this.ask(request)).reduce((sum, count) => sum + count, 0);
  }

  ask(request, details) {
    const id = ++this.requests;
    return Promise.all(
      this.generators.map((generator) => {
        generator.send({ id, request, details });
        return answerOf(generator, id);
      }),
    );
  }
}

async function answerOf(generator, id) {
  const options = { signal: AbortSignal.timeout(PATIENCE_MS), close: ['exit'] };
  for await (const [message] of on(generator, 'message', options)) {
    if (message.id === id) return message.answer;
  }
  throw new Error('A load generator has ended.');
}
