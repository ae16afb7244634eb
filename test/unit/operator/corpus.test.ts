import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readBundleFolder } from '../../../src/cli/operators/folder.js';
import { readBundle, summarize, writeBundle } from '../../../src/domain/operator/bundle/bundle.js';
import { fieldWarnings } from '../../../src/domain/operator/plan/warnings.js';
import { splitBundle } from '../../../src/domain/operator/split/split.js';
import { OPERATOR_CORPUS } from '../../support/operators/foo.js';

const COLLECTORS = 'opentelemetrycollectors.opentelemetry.io';

async function splitOf(name) {
  const files = await readBundleFolder(join(OPERATOR_CORPUS, name));
  const { api, controller, warnings } = splitBundle(files);
  const [apiRead, controllerRead] = [api, controller].map((half) => readBundle(writeBundle(half)));
  return {
    files,
    api: apiRead,
    controller: controllerRead,
    codes: warnings.map(({ code }) => code),
  };
}

const deploymentsOf = (half) => half.csv.spec.install.spec.deployments;

describe.runIf(OPERATOR_CORPUS)('the OpenTelemetry Operator', () => {
  test('0.90.0 has no conversion, and is told its namespace twice', async () => {
    const { api, controller, codes } = await splitOf('v0.90.0');

    expect([api.traits.conversion, deploymentsOf(api), codes]).toEqual(['none', [], []]);
    expect(summarize(controller).requires.map(({ version }) => version)).toEqual(
      Array(3).fill('v1alpha1'),
    );
    expect(controller.traits).toMatchObject({
      watch: { value: '{namespace},{namespace}' },
      grants: [],
    });
  });

  test.each([
    ['v0.158.0', 'extracted', 1],
    ['v0.158.0-openshift', 'dedicated', 2],
  ])('%s has conversion that is %s', async (name, conversion, deployments) => {
    const { files, api, controller, codes } = await splitOf(name);

    expect([api.traits.conversion, codes]).toEqual([
      conversion,
      ['egress_needed', 'scope_assumed'],
    ]);
    expect(deploymentsOf(api).map(({ spec }) => spec.template.spec.containers[0].args)).toEqual([
      ['webhook-server', '--zap-log-level=info', '--zap-time-encoding=rfc3339nano'],
    ]);
    expect(deploymentsOf(controller)).toHaveLength(deployments);
    expect(controller.csv.spec.webhookdefinitions).toHaveLength(13);
    expect(summarize(controller).requires).toEqual([
      { crd: 'instrumentations.opentelemetry.io', version: 'v1alpha1' },
      { crd: 'opampbridges.opentelemetry.io', version: 'v1alpha1' },
      { crd: COLLECTORS, version: 'v1beta1' },
      { crd: 'targetallocators.opentelemetry.io', version: 'v1alpha1' },
    ]);
    const original = parse(files.find(({ path }) => path.endsWith('collectors.yaml')).body);
    expect(api.crds.find(({ metadata }) => metadata.name === COLLECTORS).spec).toEqual(
      original.spec,
    );
  });

  test('0.90.0 misses fields under API 0.158.0, and 0.158.0 none', async () => {
    const [older, newer] = [await splitOf('v0.90.0'), await splitOf('v0.158.0')];
    const installed = (half) => ({ ...summarize(half), namespace: 'team', fields: half.fields });

    expect(fieldWarnings(installed(older.controller), installed(newer.api))[0]).toMatchObject({
      code: 'fields_removed',
      message: expect.stringContaining('/v1alpha1'),
    });
    expect(fieldWarnings(installed(newer.controller), installed(newer.api))).toEqual([]);
  });
});
