// The simulated agents, what each of them really received, and their coming and going.
import { setTimeout as delay } from 'node:timers/promises';
import { followComments } from '../src/dev/simulation/behaviour.js';
import { SimulatedAgent } from '../src/dev/simulation/index.js';
import { labelOf } from '../test/support/configs.js';

/** Dealt out in turn. The lengths share no factor, so each fleet gets every ring. */
const FLEETS = ['edge', 'core', 'east', 'edge', 'core', 'west', 'edge'];
const RINGS = [1, 2, 3, 3, 2, 3, 3, 2, 3, 3];
/** One in so many polls over plain HTTP. */
const POLLER_EVERY = 23;

const CONNECTION = {
  backoff: { initialMs: 500, maxMs: 3000 },
  // An agent never gives up.
  connectTimeoutMs: 2 ** 31 - 1,
};
const HEARTBEAT_MS = { websocket: 10_000, http: 2000 };

const CHURN = ['reconnect', 'reconnect', 'reconnect', 'reconnect', 'leave', 'leave', 'join'];
const CHURN_EVERY_MS = 1000;
const CHURNING_SHARE = 0.005;
const AWAY_MS = [500, 6000];

/** `tokens` has an enrollment token for each fleet. */
export function newPopulation(url, tokens) {
  const hosts = [];

  function join() {
    const index = hosts.length;
    const fleet = FLEETS[index % FLEETS.length];
    const ring = RINGS[index % RINGS.length];
    const transport = index % POLLER_EVERY === 0 ? 'http' : 'websocket';
    const host = { name: `sim-${index}`, home: fleet, fleet, ring, offers: [], refuses: undefined };
    host.agent = new SimulatedAgent({
      ...CONNECTION,
      url,
      transport,
      heartbeatMs: HEARTBEAT_MS[transport],
      token: tokens[fleet],
      hostName: host.name,
      attributes: { ring: String(ring) },
      behaviour: (files) => receive(host, files),
    });
    host.id = host.agent.id;
    hosts.push(host);
    return start(host);
  }

  async function stir(random) {
    const host = random.pick(hosts);
    const step = random.pick(CHURN);
    if (step === 'join') return void join();
    if (step === 'reconnect') return host.agent.dropConnection();
    // Only one that is there leaves, so that absences do not add up to a wave's grace.
    if (!host.agent.connected) return;
    host.agent.vanish();
    await delay(random.between(...AWAY_MS));
    void start(host);
  }

  return {
    hosts,
    join,
    /** Resolves once `isOver()`, when all that have left are on their way back. */
    async churn(random, size, isOver) {
      const steps = [];
      while (!isOver()) {
        for (let step = 0; step < size * CHURNING_SHARE; step++) steps.push(stir(random));
        await delay(CHURN_EVERY_MS);
      }
      await Promise.all(steps);
    },
  };
}

/** An agent that is refused for good stays away, and the check of convergence then names it. */
function start({ agent }) {
  return agent.start().catch(() => undefined);
}

function receive(host, files) {
  const label = labelOf(files[0]?.body.toString() ?? '');
  host.offers.push({ label, at: Date.now() });
  return label === host.refuses ? { fail: 'This host refuses it' } : followComments(files);
}
