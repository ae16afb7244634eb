import { expect, test } from 'vitest';
import { mergePatchOf } from '../../../ui/src/api/merge-patch.js';
import { conditionsOf, isFilledIn, selectorOf } from '../../../ui/src/forms/conditions.js';

test.each([
  ['web-*', 'is', 'web-*'],
  [['a', 'b'], 'is', 'a|b'],
  ['a|b', 'is', 'a\\|b'],
  [['C:\\\\', 'D'], 'is', 'C:\\\\|D'],
  [{ not: ['a', 'b'] }, 'is not', 'a|b'],
  [{ regex: 'a|b' }, 'matches regex', 'a|b'],
  [{ not: { regex: '^x' } }, 'does not match regex', '^x'],
  [{ exists: true }, 'exists', ''],
  [{ exists: false }, 'is absent', ''],
])('the matcher %j is the row "%s %s", and comes back from it', (matcher, operator, text) => {
  const rows = conditionsOf({ 'host.name': matcher });

  expect(rows).toEqual([{ key: 'host.name', operator, text }]);
  expect(selectorOf(rows)).toEqual({ 'host.name': matcher });
});

test('a selector is previewed only once each row has its key and its value', () => {
  expect(isFilledIn({ env: 'prod', zone: { exists: true } })).toBe(true);
  expect(isFilledIn({ env: '' })).toBe(false);
  expect(isFilledIn({ '': 'prod' })).toBe(false);
});

test('a patch holds what changed, with null for what is gone and lists whole', () => {
  const before = { title: 'Edge', owners: ['ana'], policy: { soak: '5m', timeout: '10m' } };
  const after = { title: 'Edge', owners: ['ana', 'ben'], policy: { soak: '1m' } };

  expect(mergePatchOf(before, after)).toEqual({
    owners: ['ana', 'ben'],
    policy: { soak: '1m', timeout: null },
  });
});
