import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newUid, uidFromText, uidToText } from '../../../src/opamp/uid.js';

test('any 16 bytes survive a trip through text', () => {
  const bytes = fc.uint8Array({ minLength: 16, maxLength: 16 }).map((array) => Buffer.from(array));
  fc.assert(
    fc.property(bytes, (uid) => uidFromText(uidToText(uid)).equals(uid)),
    { seed: 1 },
  );
});

test.each([
  ['01ARZ3NDEKTSV4RRFFQ69G5FAV', '01563e3a-b5d3-d676-4c61-efb99302bd5b'],
  ['01arz3ndektsv4rrffq69g5fav', '01563e3a-b5d3-d676-4c61-efb99302bd5b'],
  ['00000000000000000000000000', '00000000-0000-0000-0000-000000000000'],
  ['7ZZZZZZZZZZZZZZZZZZZZZZZZZ', 'ffffffff-ffff-ffff-ffff-ffffffffffff'],
])('the legacy uid %s reads as the UUID with the same bits', (ulid, uuid) => {
  expect(uidToText(Buffer.from(ulid))).toBe(uuid);
});

test.each([
  '',
  'fifteen bytes!!',
  '8ZZZZZZZZZZZZZZZZZZZZZZZZZ',
  '01ARZ3NDEKTSV4RRFFQ69G5FAU',
  '01563e3a-b5d3-d676-4c61-efb99302bd5b',
])('the bytes of "%s" are no uid', (text) => {
  expect(uidToText(Buffer.from(text))).toBeUndefined();
});

test('text that is no UUID is refused by name', () => {
  expect(() => uidFromText('edge-1')).toThrow('"edge-1" is not an instance uid');
});

test('new uids are distinct UUIDs of version 7', () => {
  const uids = Array.from({ length: 100 }, () => uidToText(newUid()));

  expect(new Set(uids).size).toBe(100);
  for (const uid of uids) expect(uid).toMatch(/^.{8}-.{4}-7.{3}-[89ab].{3}-.{12}$/);
});
