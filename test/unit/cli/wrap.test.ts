import { expect, test } from 'vitest';
import { unwrap, wrap } from '../../../src/cli/wrap.js';

const LONG_LINE = 'This sentence is long enough for its author to have broken it at the';

test('text is broken to fit the terminal, and a URL stays whole', () => {
  const url = `https://example.com/${'x'.repeat(50)}`;

  expect(wrap(`${LONG_LINE} ${url} end`, 20, 60)).toEqual([
    'This sentence is long enough for its',
    'author to have broken it at the',
    url,
    'end',
  ]);
});

test('a sentence that its author broke is joined', () => {
  expect(unwrap(`${LONG_LINE}\nmargin of a page.`)).toBe(`${LONG_LINE} margin of a page.`);
});

test.each(['exporters:\n  debug:', '- an item', '  indented', '```yaml', 'A new sentence.'])(
  'a note keeps %j on lines of its own',
  (rest) => {
    expect(unwrap(`${LONG_LINE}\n${rest}`)).toBe(`${LONG_LINE}\n${rest}`);
  },
);
