import { expect, test } from 'vitest';
import { decodeConfigFile } from '../../../src/domain/config/encoding.js';

const text = 'receivers:\r\n  otlp: # größe 🌊\r\n';
const utf16 = (content) => Buffer.from(content, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(text), text],
  ['UTF-8 with its BOM', Buffer.from(`\uFEFF${text}`), `\uFEFF${text}`],
  ['UTF-16 LE', utf16(text), text],
  ['UTF-16 LE with a BOM', utf16(`\uFEFF${text}`), text],
  ['UTF-16 BE', utf16(text).swap16(), text],
  ['UTF-16 BE with a BOM', utf16(`\uFEFF${text}`).swap16(), text],
  ['an empty file', Buffer.alloc(0), ''],
])('%s is read', (_, bytes, expected) => {
  expect(decodeConfigFile(bytes)).toBe(expected);
});

test.each([
  ['Latin-1', Buffer.from('a:\nb: größe\n', 'latin1'), 'Line 2 is not valid UTF-8.'],
  ['cut-off UTF-8', Buffer.from('a:\n\né').subarray(0, -1), 'Line 3 is not valid UTF-8.'],
  ['broken UTF-16', utf16('\uFEFFa:\n\uD83Cb'), 'Line 2 is not valid UTF-16LE.'],
  ['a stray NUL', Buffer.from('receivers:\n\0'), 'Line 2 holds a NUL'],
  ['UTF-32', Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0]), 'Line 1 holds a NUL'],
])('%s is refused with its line', (_, bytes, cause) => {
  expect(() => decodeConfigFile(bytes)).toThrow(cause);
  expect(() => decodeConfigFile(bytes)).toThrow('Save the file as UTF-8.');
});
