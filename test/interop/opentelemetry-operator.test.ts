import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { aShellFor } from '../support/cli.js';
import { OPERATOR_CORPUS } from '../support/operators/foo.js';
import { useStack } from '../support/stack.js';
import { useKubernetes } from './kubernetes/server.js';
import { accessOf, aSyncedCluster, CRDS, READS, WRITES } from './kubernetes/synced.js';

const PACKAGE = 'opentelemetry-operator';
const MANAGER = `${PACKAGE}-controller-manager`;

describe.runIf(OPERATOR_CORPUS)('the OpenTelemetry Operator', () => {
  const stack = useStack();
  const kubernetes = useKubernetes();

  async function add(folder) {
    const shell = aShellFor(stack.api);
    await shell.output(['operators', 'split', join(OPERATOR_CORPUS, folder), '--out', 'split']);
    await shell.output('operators add split');
  }

  async function watchedBy(namespace) {
    const { spec } = await kubernetes.get(
      `/apis/apps/v1/namespaces/${namespace}/deployments/${MANAGER}`,
    );
    return spec.template.spec.containers[0].env.find(({ name }) => name === 'WATCH_NAMESPACE')
      .value;
  }

  test('runs as 0.90.0 and 0.158.0 on one API, and then as its OpenShift build', async () => {
    const cluster = await aSyncedCluster(stack, kubernetes, PACKAGE);
    await add('v0.90.0');
    await add('v0.158.0');
    await cluster.carryOut('install', { version: '0.90.0', namespace: 'old' });

    const { preview } = await cluster.carryOut('install', { version: '0.158.0', namespace: 'new' });

    expect(new Set(preview.warnings.map(({ code }) => code))).toEqual(
      new Set(['egress_needed', 'scope_assumed', 'fields_removed']),
    );
    expect(await cluster.installs()).toEqual(['api 0.158.0', 'new 0.158.0', 'old 0.90.0']);
    expect([await watchedBy('old'), await watchedBy('new')]).toEqual(['old,old', 'new']);
    const collectors = await kubernetes.get(`${CRDS}/opentelemetrycollectors.opentelemetry.io`);
    expect(collectors.status.storedVersions).toEqual(['v1alpha1', 'v1beta1']);
    expect(collectors.spec.conversion.webhook.clientConfig.service.namespace).toBe('tidegate-apis');
    expect(
      await accessOf(kubernetes, `tidegate-apis/${PACKAGE}-conversion`, READS, 'tidegate-apis'),
    ).toEqual([]);
    for (const [own, other] of [
      ['old', 'new'],
      ['new', 'old'],
    ]) {
      expect(await accessOf(kubernetes, `${own}/${MANAGER}`, WRITES, own)).toContain(
        'opentelemetrycollectors',
      );
      expect(await accessOf(kubernetes, `${own}/${MANAGER}`, WRITES, other)).toEqual([
        'subjectaccessreviews',
        'tokenreviews',
      ]);
    }
    expect(await accessOf(kubernetes, `new/${MANAGER}`, READS, 'default')).toEqual([
      'endpointslices',
      'namespaces',
    ]);

    for (const namespace of ['old', 'new']) await cluster.carryOut('remove', { namespace });
    await cluster.carryOut('remove', { confirm: `remove ${PACKAGE} from ${cluster.name}` });
    expect(await cluster.objects()).toEqual({});
    await aShellFor(stack.api).output(`operators delete ${PACKAGE} 0.158.0`);
    await add('v0.158.0-openshift');

    const { steps } = await cluster.carryOut('install', { namespace: 'shifted' });

    expect(steps[1].note).toContain('PrometheusRule');
    expect(
      Object.keys(await cluster.objects()).filter((name) => name.startsWith('deployments')),
    ).toEqual([
      `deployments shifted/${MANAGER}`,
      `deployments shifted/${PACKAGE}-webhook`,
      `deployments tidegate-apis/${PACKAGE}-conversion`,
    ]);
  });
});
