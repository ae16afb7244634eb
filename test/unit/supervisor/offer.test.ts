import { expect, test } from 'vitest';
import { TAP_KEY } from '../../../src/domain/offer/tap.js';
import { filesOf } from '../../../src/supervisor/config/offer.js';

function namesFor(keys, body = 'text') {
  const entries = keys.map((key) => ({ key, body: Buffer.from(body), contentType: '' }));
  return filesOf(entries, '/etc/agent/main.yaml').map(({ name }) => name);
}

test.each([
  [['tidegate.yaml'], ['main.yaml']],
  [['tidegate.toml'], ['main.yaml']],
  [['tidegate.conf'], ['main.yaml']],
  [[''], ['main.yaml']],
  [
    [TAP_KEY, 'tidegate.yaml'],
    ['main.yaml', TAP_KEY],
  ],
  [['rules.yaml'], ['rules.yaml']],
  [
    ['tidegate.yaml', 'main.yaml', '2.yaml', '10.yaml'],
    ['10.yaml', '2.yaml', 'main.yaml', 'tidegate.yaml'],
  ],
  [[], []],
])('the keys %j become the files %j', (keys, names) => {
  expect(namesFor(keys)).toEqual(names);
});

test('one entry with an empty body asks for no file', () => {
  expect(namesFor(['tidegate.yaml'], '')).toEqual([]);
});

test.each(['../a', '/etc/a', 'a/b', 'a\\b', '.', '..', '', 'a\0', '.a.tidegate-draft'])(
  'the key %j is refused in a bundle',
  (key) => {
    expect(() => namesFor(['a.yaml', key])).toThrow('is not a plain file name');
  },
);
