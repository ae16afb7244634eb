import { describe, expect, test } from 'vitest';
import { Inventories } from '../../../src/domain/build/inventory.js';
import { twinsIn } from '../../../src/domain/build/twins.js';
import { componentsOf } from '../offer/fixtures.js';

/** Whether a build loads a component, given what another build has shown. */
function loads(lines, component, teacher = []) {
  const twins = twinsIn(componentsOf(teacher));
  return new Inventories([{ id: 'b', components: componentsOf(lines) }], twins)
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
    const teacher = [at('pond', 'water'), at('lake', 'water')];

    expect(loads([at('lake', 'water', 'v1.6.0')], 'exporter/pond', teacher)).toBe(true);
    expect(loads([at('pond', 'water', 'v1.4.0')], 'exporter/lake', teacher)).toBe(false);
  });

  test('says nothing of a namesake from another module', () => {
    const teacher = [at('acmelake', 'ours'), at('acme_lake', 'ours')];

    expect(loads([at('acme_lake', 'theirs')], 'exporter/acmelake', teacher)).toBe(false);
  });

  test('is not read into a module with many components, or into missing modules', () => {
    const distribution = ['a', 'b', 'c'].map((type) => at(type, 'all'));

    expect(twinsIn(componentsOf(distribution))).toEqual([]);
    expect(twinsIn(componentsOf(['exporter/a', 'exporter/b']))).toEqual([]);
  });
});
