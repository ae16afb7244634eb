// One process of simulated agents, which `Load` drives. It ends with its parent.
import { startSimulation } from '../src/dev/simulation/index.js';

const options = JSON.parse(process.argv[2]);
process.on('disconnect', () => process.exit());

let awaited;

function behaviour() {
  if (awaited && --awaited.offers === 0) awaited.resolve(Date.now());
  return 'apply';
}

const simulation = { applyAtOnce: true, concurrency: 200, connectTimeoutMs: 300_000, behaviour };
const { agents } = await startSimulation({ ...simulation, ...options });
let lastOffer;

const REQUESTS = {
  expectOffers() {
    lastOffer = new Promise((resolve) => (awaited = { offers: agents.length, resolve }));
  },
  lastOfferAt: () => lastOffer,
  connected: () => agents.filter((agent) => agent.connected).length,
  offers: () => agents.reduce((sum, agent) => sum + agent.offers.length, 0),
  /** Drops every nth agent's connection, upon which it dials again. */
  drop({ every = 1, from = 0 }) {
    for (let index = from; index < agents.length; index += every) agents[index].dropConnection();
  },
};

process.on('message', async ({ id, request, details }) => {
  process.send({ id, answer: await REQUESTS[request](details) });
});
process.send({ id: 'connected' });
