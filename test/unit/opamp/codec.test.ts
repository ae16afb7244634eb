import fc from 'fast-check';
import protobuf from 'protobufjs/minimal.js';
import { describe, expect, test } from 'vitest';
import {
  decodeAgentMessage,
  decodeServerMessage,
  encodeAgentMessage,
  encodeOffer,
  encodeServerMessage,
  frame,
  MalformedMessageError,
  unframe,
} from '../../../src/opamp/codec.js';
import { agentMessage, bytes, offer, serverMessage } from './arbitraries.js';

const seeded = { seed: 4320, numRuns: 300 };
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

/** A length-delimited field, built without the schema under test. */
function field(number, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const tag = (number << 3) | 2;
  return Buffer.from(protobuf.Writer.create().uint32(tag).bytes(body).finish());
}

function withAttribute(key, value) {
  return field(3, field(1, field(1, key), field(2, value)));
}

function nestedHealth(levels) {
  let health = hex('08 01');
  for (let level = 0; level < levels; level++) health = field(6, field(1, 'a'), field(2, health));
  return field(5, health);
}

describe('round trips', () => {
  test('an agent message comes back as it was sent', () => {
    const property = fc.property(agentMessage, (message) => {
      expect(decodeAgentMessage(unframe(frame(encodeAgentMessage(message))))).toEqual(message);
    });
    fc.assert(property, seeded);
  });

  test('a server message comes back as it was sent', () => {
    const property = fc.property(serverMessage, (message) => {
      expect(decodeServerMessage(encodeServerMessage(message))).toEqual(message);
    });
    fc.assert(property, seeded);
  });

  test('an offer encoded once joins any reply', () => {
    const property = fc.property(serverMessage, offer, (message, remoteConfig) => {
      const reply = encodeServerMessage({ ...message, remoteConfig: undefined });
      const encoded = Buffer.concat([reply, encodeOffer(remoteConfig)]);
      expect(decodeServerMessage(encoded)).toEqual({ ...message, remoteConfig });
    });
    fc.assert(property, seeded);
  });
});

describe('known bytes', () => {
  test('64-bit sequence numbers and times keep every bit', () => {
    const encoded = hex('10 ffffffffffffffffff01 2a09 11 0100000000000080');
    const message = decodeAgentMessage(encoded);

    expect(message.sequenceNum).toBe(2n ** 64n - 1n);
    expect(message.health.startTime).toBe(2n ** 63n + 1n);
    expect(encodeAgentMessage(message)).toEqual(encoded);
  });

  test('capabilities beyond 32 bits leave the known ones intact', () => {
    expect(decodeAgentMessage(hex('20 83808080f001')).capabilities).toBe(3);
  });

  test('a restart is on the wire although its value is zero', () => {
    expect(encodeServerMessage({ instanceUid: hex('ab'), restart: true })).toEqual(
      hex('0a01ab 4a00'),
    );
  });

  test('a command other than restart is no restart', () => {
    expect(decodeServerMessage(hex('4a02 0801')).restart).toBeUndefined();
  });

  test('fields that the schema leaves out are skipped', () => {
    const message = decodeAgentMessage(Buffer.concat([field(12, field(2, 'hash')), hex('10 07')]));
    expect(message).toEqual({ instanceUid: hex(''), sequenceNum: 7n, capabilities: 0, flags: 0 });
  });

  test('a components hash alone is not an empty inventory', () => {
    const { availableComponents } = decodeAgentMessage(field(14, field(2, 'h')));
    expect(availableComponents).toStrictEqual({ hash: Buffer.from('h') });
  });

  test.each([
    ['bytes', field(7, hex('00ff')), '00ff'],
    ['the largest int64', hex('18 ffffffffffffffff7f'), '9223372036854775807'],
    ['a negative integer', hex('18 ffffffffffffffffff01'), -1],
    ['NaN', hex('21 000000000000f87f'), 'NaN'],
    ['infinity', hex('21 000000000000f0ff'), '-Infinity'],
    ['no value', hex(''), null],
    ['invalid UTF-8', field(1, hex('61 ff 62')), 'a\ufffdb'],
  ])('an attribute that holds %s is safe as JSON', (_name, value, expected) => {
    const { description } = decodeAgentMessage(withAttribute('k', value));
    expect(description.identifying).toEqual({ k: expected });
  });

  test('__proto__ is a key like any other', () => {
    const nested = field(6, field(1, field(1, 'admin'), field(2, hex('10 01'))));
    const { identifying } = decodeAgentMessage(withAttribute('__proto__', nested)).description;

    expect(JSON.stringify(identifying)).toBe('{"__proto__":{"admin":true}}');
    expect(identifying.admin).toBeUndefined();
  });

  test('a uid does not keep the received bytes alive', () => {
    const received = field(1, 'uid');
    const { instanceUid } = decodeAgentMessage(received);
    received.fill(0);

    expect(instanceUid.toString()).toBe('uid');
  });
});

describe('bad input', () => {
  function expectMessageOrMalformed(input) {
    for (const decode of [decodeAgentMessage, decodeServerMessage]) {
      let outcome;
      try {
        outcome = decode(input).instanceUid;
      } catch (error) {
        outcome = error;
      }
      expect(outcome).toBeInstanceOf(outcome instanceof Error ? MalformedMessageError : Buffer);
    }
  }

  test('arbitrary bytes are a message or malformed', () => {
    fc.assert(fc.property(bytes, expectMessageOrMalformed), { ...seeded, numRuns: 2000 });
  });

  test('damaged and truncated messages are a message or malformed', () => {
    const valid = fc.oneof(
      agentMessage.map(encodeAgentMessage),
      serverMessage.map((message) => encodeServerMessage(message)),
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
    const property = fc.property(valid, edits, fc.nat(), (encoded, changes, cut) => {
      expectMessageOrMalformed(encoded.subarray(0, cut % (encoded.length + 1)));
      for (const [position, value] of changes) encoded[position % encoded.length] = value;
      expectMessageOrMalformed(encoded);
    });
    fc.assert(property, seeded);
  });

  test('health may nest 100 components deep', () => {
    let { health } = decodeAgentMessage(nestedHealth(100));
    for (let level = 0; level < 100; level++) health = health.components.a;

    expect(health.healthy).toBe(true);
  });

  test.each([
    ['health just past the limit', nestedHealth(101)],
    ['health far past the limit', nestedHealth(5000)],
    ['unknown groups', Buffer.alloc(100_000, 0x7b)],
  ])('nesting of %s is refused, naming the limit', (_name, input) => {
    expect(() => decodeAgentMessage(input)).toThrow(/deeper than the limit of 100/);
  });
});

describe('the WebSocket header', () => {
  test.each(['00', '80 00', '80'.repeat(9) + '00'])('%s is a valid zero', (header) => {
    expect(unframe(hex(`${header} 1007`))).toEqual(hex('1007'));
  });

  test.each(['', '01', '0a01ab', '80', '80 01', '80'.repeat(10) + '00'])(
    '"%s" is refused',
    (input) => {
      expect(() => unframe(hex(input))).toThrow(MalformedMessageError);
    },
  );
});
