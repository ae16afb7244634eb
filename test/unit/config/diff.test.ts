import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { diffFiles } from '../../../src/domain/config/diff.js';

const files = (bodies) => Object.entries(bodies).map(([key, body]) => ({ key, body }));
const numbered = (word) => Array.from({ length: 50_000 }, (_, n) => `${word} ${n}`).join('\n');

test('files are compared by key, in key order', () => {
  const from = files({ d: 'same\n', c: 'gone\n', a: 'one\ntwo\n' });
  const to = files({ a: 'one\n2\n3\n', b: 'new\n', d: 'same\n' });
  expect(diffFiles(from, to)).toEqual([
    {
      key: 'a',
      change: 'changed',
      patch: '--- a/a\n+++ b/a\n@@ -1,2 +1,3 @@\n one\n-two\n+2\n+3\n',
      added: 2,
      removed: 1,
    },
    {
      key: 'b',
      change: 'added',
      patch: '--- /dev/null\n+++ b/b\n@@ -0,0 +1,1 @@\n+new\n',
      added: 1,
      removed: 0,
    },
    {
      key: 'c',
      change: 'removed',
      patch: '--- a/c\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-gone\n',
      added: 0,
      removed: 1,
    },
    { key: 'd', change: 'unchanged', patch: '', added: 0, removed: 0 },
  ]);
});

test('a small change to a huge file stays small', () => {
  const body = numbered('line');
  const edited = body.replace('line 25000', 'edited');
  expect(diffFiles(files({ a: body }), files({ a: edited }))).toMatchObject([
    { added: 1, removed: 1 },
  ]);
});

test('huge unrelated files become one replacement that still applies', () => {
  const [before, after] = [`same\n${numbered('old')}`, `same\n${numbered('new')}\n`];
  const [diff] = diffFiles(files({ a: before }), files({ a: after }));
  expect(diff).toMatchObject({ change: 'changed', added: 50_001, removed: 50_001 });
  expect(applyPatch(before, diff.patch) === after).toBe(true);
});
