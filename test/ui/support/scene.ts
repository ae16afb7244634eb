// A server with something on every page, for the tour of the tests and for the pictures.
import { bridgeOf, collectorsOf } from '../../../src/dev/demo/cast.js';
import { BUILDS, SimulatedAgent } from '../../../src/dev/simulation/index.js';
import { SAMPLES } from '../../../src/integrations/fixtures.js';
import { apiClient } from '../../support/api.js';
import { rolloutHandle } from '../../support/fleet.js';
import { aFleetFile, sync } from '../../support/git.js';
import { aCluster, fooCrd } from '../../support/operators/cluster.js';
import { addToCatalog, aFoo } from '../../support/operators/foo.js';
import { until } from '../../support/until.js';
import { BASELINE, BROKEN, FRAGMENT, SAMPLED } from './scene-configs.js';

export const SCENE_SETTINGS = { releases: { fixtures: SAMPLES } };

const EDGE = { name: 'edge', hosts: 'edge', size: 160 };
const PAYMENTS = { name: 'payments', hosts: 'pay', size: 12 };

const POLICY = {
  waves: [
    { size: 'canary' },
    { size: '15%' },
    { size: '50%', approval: true, soak: '10m' },
    { approval: true },
  ],
  soak: '0s',
};

/** Pages that exist without any data. */
export const BARE_PAGES = {
  overview: '/',
  agents: '/agents',
  fleets: '/fleets',
  'fleet-new': '/fleets/-/new',
  rollouts: '/rollouts',
  proposals: '/proposals',
  releases: '/releases',
  clusters: '/clusters',
  catalog: '/clusters/-/catalog',
  audit: '/audit',
  tokens: '/settings',
  users: '/settings/users',
  user: '/settings/users/admin',
  notifications: '/settings/notifications',
  git: '/settings/git',
  missing: '/fleets/a/b/c/d/e',
};

export function fleetPages(fleet) {
  const tabs = ['flags', 'members', 'rules', 'collector', 'build', 'audit', 'settings'];
  return {
    fleet: `/fleets/${fleet}`,
    ...Object.fromEntries(tabs.map((tab) => [`fleet-${tab}`, `/fleets/${fleet}/${tab}`])),
    'config-new': `/fleets/${fleet}/configs/-/new`,
    'bundle-new': `/fleets/${fleet}/bundles/-/new`,
    'flag-new': `/fleets/${fleet}/flags/-/new`,
  };
}

/**
 * For a stack that syncs from `repository`. Returns its `pages` by name, its waiting `rollout`, and
 * `stop` for its agents.
 */
export async function setScene(stack, repository) {
  const { api } = stack;
  const operator = await aUser(api, 'on-call', 'operator');
  const { token } = await api.post('/enrollment-tokens', {
    name: 'hosts',
    labels: { env: 'prod' },
  });
  const connection = { url: stack.opampUrl, token };
  const [edge, payments] = [EDGE, PAYMENTS].map((fleet) => collectorsOf(fleet, connection));
  const bridge = bridgeOf(connection);
  const small = new SimulatedAgent({ ...connection, hostName: 'pay-small', build: BUILDS.core });
  const peers = [...edge, ...payments, small, bridge];
  for (const fleet of [EDGE, PAYMENTS]) await serveBaseline(api, fleet);
  await Promise.all(peers.map((peer) => peer.start()));
  await until(
    async () => (await api.get('/agents?configStatus=applied')).total === peers.length - 1,
  );

  const failed = await rollOut(operator, PAYMENTS, BROKEN);
  const rollout = await rollOut(operator, EDGE, SAMPLED);
  await until(async () => (await failed.get()).state === 'rolled_back');
  await until(async () => (await rollout.get()).state === 'waiting_approval');
  const proposal = await addOddsAndEnds(api, edge.slice(-3));
  payments[0].setHealth(false, 'exporter otlp: sending queue is full');
  await payments[1].stop();
  await api.post('/releases/actions/refresh', {});
  const [release] = (await api.get('/releases')).items;
  const upgrade = await startUpgrade(operator, release.version);
  await syncFleets(api, repository);
  const operatorPages = await installOperators(stack);

  const pages = {
    ...BARE_PAGES,
    ...fleetPages('edge'),
    ...operatorPages,
    'fleet-git': '/fleets/checkout',
    'fleet-git-settings': '/fleets/checkout/settings',
    'fleet-git-collector': '/fleets/checkout/collector',
    'fleet-orphaned': '/fleets/legacy',
    'config-git': '/fleets/checkout/configs/main',
    agent: `/agents/${payments[0].id}`,
    bridge: `/agents/${bridge.id}`,
    config: '/fleets/edge/configs/main',
    bundle: '/fleets/payments/bundles/full',
    flag: '/fleets/payments/flags/sampling',
    'flag-list': '/fleets/payments/flags',
    version: `/versions/${rollout.version}`,
    rollout: rollout.path,
    'rollout-failed': failed.path,
    'rollout-upgrade': upgrade.path,
    proposal: `/proposals/${proposal.id}`,
    'releases-all': '/releases/all',
    'releases-compare': '/releases/compare',
    release: `/releases/${release.distribution}/${release.version}`,
  };
  return { pages, rollout, stop: () => Promise.all(peers.map((peer) => peer.stop())) };
}

async function aUser(api, name, role) {
  await api.post('/users', { name, role });
  const { token } = await api.post(`/users/${name}/tokens`, { name: 'laptop' });
  return apiClient(api.origin, token);
}

async function save(api, fleet, name, config) {
  return (await api.post(`/fleets/${fleet}/configs/${name}/versions`, config)).id;
}

async function serveBaseline(api, { name, hosts }) {
  await api.post('/fleets', { name, rules: [{ match: { 'host.name': `${hosts}-*` } }] });
  await api.post(`/fleets/${name}/actions/deploy`, {
    version: await save(api, name, 'main', BASELINE),
  });
}

async function rollOut(api, { name: fleet }, config) {
  const version = await save(api, fleet, 'main', config);
  const policy = config === BROKEN ? { soak: '5s' } : POLICY;
  return rolloutHandle(
    api,
    await api.post('/rollouts', { fleet, version, policy, reason: config.message }),
  );
}

async function startUpgrade(api, collectorVersion) {
  const request = { fleet: PAYMENTS.name, collectorVersion };
  const upgrade = rolloutHandle(api, await api.post('/rollouts', request));
  await until(async () => (await upgrade.get()).counts.applying > 0);
  return upgrade;
}

/** A fleet from Git with a warning, an orphan, and a newer commit that is refused. */
async function syncFleets(api, repository) {
  const checkout = {
    owners: ['a-leaver'],
    exportTap: { endpoint: 'https://otlp.example.com:4318' },
    configs: { main: { file: 'checkout-main.yaml' } },
    defaults: { otelcol: 'main' },
  };
  const first = {
    'fleets/checkout.yaml': aFleetFile('checkout', checkout),
    'fleets/checkout-main.yaml': BASELINE.body,
    'fleets/legacy.yaml': aFleetFile('legacy'),
  };
  const commits = {
    'Add the checkout and legacy fleets': first,
    'Retire the legacy fleet': { 'fleets/legacy.yaml': null },
    'Add the search fleet': { 'fleets/search.yaml': aFleetFile('search', { rule: [] }) },
  };
  for (const [subject, files] of Object.entries(commits)) {
    repository.commit(files, subject);
    await sync(api);
  }
}

/** A bundle, a flag, and a move that waits for a reviewer, which it returns. */
async function addOddsAndEnds(api, moving) {
  const version = await save(api, 'payments', 'main', SAMPLED);
  await save(api, 'payments', 'debug', FRAGMENT);
  const entries = [
    { key: '10-main.yaml', config: 'main' },
    { key: '20-debug.yaml', config: 'debug' },
  ];
  await api.post('/fleets/payments/bundles/full/versions', { entries });
  const variants = [{ name: 'sampled', version, match: { 'host.arch': 'amd64' } }];
  await api.put('/fleets/payments/flags/sampling', { enabled: false, variants });
  await api.patch('/fleets/payments', { owners: ['on-call'], approval: { membership: true } });

  const agents = moving.map(({ id }) => id);
  const move = { operation: 'move', fleet: 'edge', to: 'payments', agents, configPolicy: 'deploy' };
  return api.post('/proposals', { ...move, reason: 'These hosts now take card traffic' });
}

/** Two controllers on one API, the second by a plan that has also upgraded that. */
async function installOperators(stack) {
  await addToCatalog(stack.api, aFoo('1.0.0'), aFoo('2.0.0', { fields: [] }));
  const cluster = await aCluster(stack, { name: 'production' });
  await cluster.carryOut('install', { version: '1.0.0', namespace: 'payments' });
  const plan = await cluster.carryOut('install', { version: '2.0.0', namespace: 'checkout' });
  const versions = ['v1beta1', 'v1'];
  await cluster.report({
    crds: [fooCrd('2.0.0', versions, { storedVersions: versions, objects: 14 })],
  });
  return { cluster: cluster.path, 'proposal-plan': `/proposals/${plan.id}` };
}
