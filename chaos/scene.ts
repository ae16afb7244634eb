// Sets up what the rounds work on: users, fleets with a first version, and their agents.
import pLimit from 'p-limit';
import { startBalancer } from './balancer.js';
import { deploy } from './jobs/versions.js';
import { newOperator } from './operator.js';
import { LANES } from './plan.js';
import { newPopulation } from './population.js';

const CONNECTING_AT_ONCE = 100;

/** What the run itself did and saw. The checks hold Tidegate's word against this. */
export function newHistory() {
  return {
    faults: [],
    jobs: [],
    writes: [],
    internalErrors: [],
    versions: [],
    deploys: [],
    rollouts: [],
    moves: [],
    defaults: {},
    auditHeads: [],
  };
}

export async function setScene(run, agents) {
  const { cluster, history, signal } = run;
  const { api } = cluster.stack;
  const origins = cluster.serversOf('api').map(({ origin }) => origin);
  const operatorOf = ({ token }) => newOperator({ origins, token, history, signal });
  run.requester = operatorOf(api);
  run.reviewer = operatorOf(await cluster.stack.user('admin'));

  const tokens = {};
  for (const fleet of LANES.flatMap(({ fleets }) => fleets)) {
    const enrollment = await api.post('/enrollment-tokens', { name: fleet, labels: { fleet } });
    tokens[fleet] = enrollment.token;
    await api.post('/fleets', { name: fleet, rules: [{ match: { 'labels.fleet': fleet } }] });
    await api.patch(`/fleets/${fleet}`, { approval: { membership: true } });
    await deploy(run, { fleet });
  }

  run.population = newPopulation(await startBalancer(cluster.serversOf('gateway')), tokens);
  await pLimit(CONNECTING_AT_ONCE).map(Array(agents).fill(), () => run.population.join());
}
