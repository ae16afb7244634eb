import { describe, expect, test } from 'vitest';
import { describesBuild, listComponents } from '../../../src/domain/build/components.js';
import { Inventories } from '../../../src/domain/build/inventory.js';
import { twinsIn } from '../../../src/domain/build/twins.js';
import { componentsOf } from '../offer/fixtures.js';

const twinsOf = (lines) => twinsIn(listComponents(componentsOf(lines)));

/** Whether a build loads a component, given what another build has shown. */
function loads(lines, component, teacher = []) {
  return new Inventories([{ id: 'b', components: componentsOf(lines) }], twinsOf(teacher))
    .of('b')
    .has(component);
}

describe('a rename in the table', () => {
  test.each([
    ['exporter/otlphttp', 'exporter/otlp_http'],
    ['exporter/otlp', 'exporter/otlp_grpc'],
    ['receiver/filelog', 'receiver/file_log'],
  ])('lets a build with the new name run %s, and not the reverse', (old, renamed) => {
    const both = [`${old} example.com/m v0.160.0`, `${renamed} example.com/m v0.160.0`];

    expect(loads([renamed], old)).toBe(true);
    expect(loads([both[0]], renamed, both)).toBe(false);
  });

  test('holds for its own kind only', () => {
    expect(loads(['receiver/otlp_grpc'], 'receiver/otlp')).toBe(false);
    expect(loads(['receiver/kafka'], 'exporter/kafka')).toBe(false);
  });
});

describe('a rename that a build shows by listing two names for one module', () => {
  const at = (type, module, version = 'v1.5.0') =>
    `exporter/${type} example.com/${module} ${version}`;

  test.each([
    ['adds underscores', 'acmelake', 'acme_lake', 'anything'],
    ['leaves the old name in the module path', 'pond', 'lake', 'pondexporter'],
  ])('is learned in its direction when it %s', (_how, old, renamed, module) => {
    const teacher = [at(old, module), at(renamed, module)];

    expect(loads([at(renamed, module)], `exporter/${old}`)).toBe(false);
    expect(loads([at(renamed, module)], `exporter/${old}`, teacher)).toBe(true);
    expect(loads([at(old, module)], `exporter/${renamed}`, teacher)).toBe(false);
  });

  test("goes by the module's version where the names give no hint", () => {
    const module = 'waterexporter';
    const teacher = [at('pond', module), at('lake', module)];

    expect(loads([at('lake', module, 'v1.6.0')], 'exporter/pond', teacher)).toBe(true);
    expect(loads([at('pond', module, 'v1.4.0')], 'exporter/lake', teacher)).toBe(false);
  });

  test.each([
    ['a module of several components', 'billing', 'audit', 'components'],
    ['the component that the module is named after', 'debug', 'kafka', 'debugexporter'],
    ['a component that the table knows', 'otlp_grpc', 'kafka', 'otlpexporter'],
  ])('gives no other component to %s', (_what, present, absent, module) => {
    const teacher = [at(present, module), at(absent, module)];

    for (const version of ['v1.5.0', 'v1.6.0']) {
      expect(loads([at(present, module, version)], `exporter/${absent}`, teacher)).toBe(false);
    }
  });

  test('changes the answer for a build that was asked before', () => {
    const inventories = new Inventories([
      { id: 'b', components: componentsOf([at('acme_lake', 'ours')]) },
    ]);
    const required = ['exporter/acmelake'];
    expect(inventories.of('b').lacking(required)).toEqual(required);

    inventories.learn(twinsOf([at('acmelake', 'ours'), at('acme_lake', 'ours')]));

    expect(inventories.of('b').lacking(required)).toEqual([]);
  });

  test('says nothing of a namesake from another module', () => {
    const teacher = [at('acmelake', 'ours'), at('acme_lake', 'ours')];

    expect(loads([at('acme_lake', 'theirs')], 'exporter/acmelake', teacher)).toBe(false);
  });

  test('is not read into a module with many components, or into missing modules', () => {
    const distribution = ['a', 'b', 'c'].map((type) => at(type, 'allexporter'));

    expect(twinsOf(distribution)).toEqual([]);
    expect(twinsOf(['exporter/a', 'exporter/b'])).toEqual([]);
  });
});

test.each([
  [0, false],
  [5000, true],
  [5001, false],
])('that a list of %i components describes a build is %s', (length, isTaken) => {
  const exporters = Object.fromEntries(Array.from({ length }, (_, index) => [`e${index}`, '']));

  expect(describesBuild({ exporters })).toBe(isTaken);
});
