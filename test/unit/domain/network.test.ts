import { expect, test } from 'vitest';
import { networkOf } from '../../../src/domain/access/network.js';

test.each([
  ['192.0.2.7', '192.0.2.7'],
  ['192.0.2.7:51234', '192.0.2.7'],
  ['::ffff:192.0.2.7', '192.0.2.7'],
  ['2001:db8:0:1:a:b:c:d', '2001:db8:0:1::/64'],
  ['[2001:DB8:0:1::9]:51234', '2001:db8:0:1::/64'],
  ['fe80::1%eth0', 'fe80::/64'],
  ['hidden', 'unknown'],
  ['', 'unknown'],
])('a sign-in from "%s" counts against %s', (address, network) => {
  expect(networkOf(address)).toBe(network);
});
