import { expect, test } from 'vitest';
import { markdownOf } from '../../../src/cli/page.js';

test.each([
  ['<img src=x>', '\\<img src=x\\>'],
  ['[a](b) *c* `d`', '\\[a\\](b) \\*c\\* \\`d\\`'],
  ['@team and #1', '@\u200Bteam and #\u200B1'],
  ['https://a.example www.a.example', 'https\\://a.example www\\.a.example'],
  ['/merge', '\\/merge'],
  ['one\n# two', 'one # two'],
])('in Markdown, %j stays text', (text, shown) => {
  expect(markdownOf([{ text }])).toBe(shown);
});

test('a cell cannot end its column, nor a diff its fence', () => {
  const markdown = markdownOf([{ table: [['Name'], ['a|b']] }, { patch: ' ```\n+# Heading\n' }]);

  expect(markdown).toBe('| Name |\n| --- |\n| a\\|b |\n\n````diff\n ```\n+# Heading\n````');
});
