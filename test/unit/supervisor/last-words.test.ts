import { expect, test } from 'vitest';
import { lastWords, tellsCause } from '../../../src/supervisor/process/last-words.js';

test.each([
  [
    '2026-01-02T03:04:05.678+0100\terror\tno port\t{"resource": {"service.name": "a"}, "id": 1}',
    'error\tno port\t{"id": 1}',
  ],
  ['[2026/01/02 03:04:05] [\u001b[91merror\u001b[0m] no input', '[error] no input'],
  ['2026-01-02T03:04:05Z I! Starting\n2026-01-02T03:04:05Z E! no output', 'E! no output'],
  ['level=info msg=up\nlevel=error pid=4711', 'level=error pid=<pid>'],
  ['lost 019a0000-0000-7000-8000-000000000001', 'lost <id>'],
  ['/etc/a/state/staging/one.yaml needs /etc/a/two.yaml', 'one.yaml needs two.yaml'],
  ['info all that it said', 'info all that it said'],
])('%j reads the same on every host', (output, words) => {
  expect(lastWords(output, ['/etc/a', '/etc/a/state/staging'])).toBe(words);
});

test('a flood is cut in the middle', () => {
  const words = lastWords(`first\n${`${'x'.repeat(500)}\n`.repeat(500)}last`, []);

  expect(words).toMatch(/^first\n.*….*\nlast$/s);
  expect(words.length).toBeLessThanOrEqual(2001);
});

test('a stream of nothing but chatter tells no cause, so that the other one is quoted', () => {
  expect(tellsCause(['2026-01-02T03:04:05Z level=debug msg=dialling', ''])).toBe(false);
  expect(tellsCause(['level=info msg=up', 'failed to start dependencies'])).toBe(true);
});
