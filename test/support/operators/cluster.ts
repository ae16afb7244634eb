import { expect } from 'vitest';
import { apiClient } from '../api.js';
import { proposalHandle } from '../proposals.js';
import { uniqueName } from '../stack.js';
import { until } from '../until.js';

/** A cluster as Tidegate knows it. `next`, `finish` and `report` stand in for its sync. */
export async function aCluster(stack, settings = {}) {
  const { name, token } = await stack.api.post('/clusters', {
    name: uniqueName('cluster'),
    ...settings,
  });
  const path = `/clusters/${name}`;
  const sync = apiClient(stack.api.origin, token);
  const cluster = {
    name,
    token,
    path,
    get: () => stack.api.get(path),
    /** Such as "api 3.0.0", or "team-a 2.0.0 failed". */
    installs: async () =>
      (await cluster.get()).installs.map(({ namespace, version, state }) =>
        `${namespace ?? 'api'} ${version} ${state}`.replace(/ installed$/, ''),
      ),
    /** Returns the whole answer, be it a refusal. */
    ask: (action, request, api = stack.api) =>
      api.call('POST', `${path}/actions/${action}`, { package: 'foo', ...request }),
    async start(action, request, api = stack.api) {
      const { status, body } = await cluster.ask(action, request, api);
      expect(status, JSON.stringify(body)).toBe(202);
      return proposalHandle(api, body.proposal);
    },
    report: (report = {}) => sync.post(`${path}/actions/sync`, report),
    next: () => until(async () => (await cluster.report()).steps[0]),
    async finish(outcome = 'completed', { error, crds } = {}) {
      const step = await cluster.next();
      await cluster.report({ steps: [{ id: step.id, outcome, error }], crds });
      return step;
    },
    /** With a sync at which every step succeeds. */
    async carryOut(action, request) {
      const plan = await cluster.start(action, request);
      for (let left = plan.filed.batches; left > 0; left--) await cluster.finish();
      return plan.reaches('completed');
    },
  };
  return cluster;
}

/** As sync would report the CRD of this API. */
export function fooCrd(version, served, more = {}) {
  const installedBy = { package: 'foo', version };
  return {
    name: 'foos.example.com',
    served,
    storedVersions: served.slice(-1),
    objects: 0,
    installedBy,
    ...more,
  };
}
