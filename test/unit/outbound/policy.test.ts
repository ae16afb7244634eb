import { expect, test } from 'vitest';
import { cidrSchema, refusalOf } from '../../../src/domain/outbound.js';

// These judge texts. Nothing here opens a connection.

const PRODUCTION = { allowedCidrs: [], allowsLoopback: false };

function verdictOn(address, policy = {}) {
  const refusal = refusalOf(address, { ...PRODUCTION, ...policy });
  return refusal === undefined ? 'allowed' : /, a (\S+) address/.exec(refusal)[1];
}

const ADDRESSES = {
  allowed: [
    ...['1.2.3.4', '172.15.255.255', '172.32.0.0', '100.128.0.0', '2a00:1::1'],
    ...['::ffff:1.2.3.4', '64:ff9b::102:304', '2002:102:304::1'],
  ],
  loopback: [
    ...['127.0.0.1', '127.255.255.254', '::1', '0:0:0:0:0:0:0:1'],
    ...['::ffff:127.0.0.1', '::FFFF:7F00:1', '64:ff9b::7f00:1', '2002:7f00:1::'],
  ],
  private: [
    ...['10.0.0.1', '172.16.0.0', '172.31.255.255', '192.168.1.1', '100.64.0.1'],
    ...['fc00::1', 'fd12:3456::1', '::ffff:10.0.0.1', '64:ff9b::10.0.0.1', '2002:c0a8:101::1'],
  ],
  'link-local': ['169.254.7.7', 'fe80::1', 'fe80::1%eth0', '::ffff:a9fe:707', '64:ff9b::a9fe:707'],
  reserved: [
    ...['0.0.0.0', '0.1.2.3', '192.0.0.8', '198.18.0.1', '224.0.0.1', '240.0.0.1'],
    ...['255.255.255.255', '::', '::7f00:1', '::ffff:0:7f00:1', '64:ff9b:1::1', 'fec0::1'],
    ...['ff02::1', '2001::1', '2001:db8::1', '100::1'],
  ],
};

test.each(Object.entries(ADDRESSES))('production knows each %s address', (verdict, addresses) => {
  expect(addresses.filter((address) => verdictOn(address) !== verdict)).toEqual([]);
});

test.each(['2130706433', '0x7f000001', '0177.0.0.1', '127.1', '127.0.0.1.', '１２７。０。０。１'])(
  'a URL cannot disguise loopback as %s',
  (spelling) => {
    expect(verdictOn(new URL(`https://${spelling}/`).hostname)).toBe('loopback');
  },
);

test('dev allows loopback, and nothing else that is not public', () => {
  const addresses = ['127.0.0.2', '::1', '10.0.0.1', '169.254.7.7', '0.0.0.0'];

  const verdicts = addresses.map((address) => verdictOn(address, { allowsLoopback: true }));

  expect(verdicts).toEqual(['allowed', 'allowed', 'private', 'link-local', 'reserved']);
});

test.each([
  ['10.20.0.0/16', '10.20.255.255', 'allowed'],
  ['10.20.0.0/16', '10.21.0.0', 'private'],
  ['10.20.0.0/16', '::ffff:10.20.0.7', 'allowed'],
  ['10.20.0.0/16', '64:ff9b::a14:7', 'allowed'],
  ['fd00::/8', 'fd12::1', 'allowed'],
  ['fd00::/8', 'fc00::1', 'private'],
  ['0.0.0.0/0', '::1', 'loopback'],
  ['::/0', '10.0.0.1', 'private'],
  ['::/0', '::ffff:10.0.0.1', 'private'],
  ['::/0', '64:ff9b::a00:1', 'private'],
])('with %s listed, %s counts as %s', (cidr, address, verdict) => {
  expect(verdictOn(address, { allowedCidrs: [cidr] })).toBe(verdict);
});

test('a refusal names the address and the setting that allows it', () => {
  expect(refusalOf('::ffff:a00:1', PRODUCTION)).toMatch(
    /refuses 10\.0\.0\.1.*outbound\.allowedCidrs/,
  );
});

test.each(['10.0.0.1', '10.0.0.0/33', 'hooks.test/8', 'fd00::/129'])('%s is no range', (text) => {
  expect(cidrSchema.safeParse(text).error.issues[0].message).toContain('such as 10.20.0.0/16');
});
