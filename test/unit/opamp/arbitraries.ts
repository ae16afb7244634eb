import fc from 'fast-check';

export const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));

const text = fc.string({ unit: 'binary', maxLength: 12 });
const key = fc.oneof(text, fc.constantFrom('', '__proto__', 'constructor', 'toString'));
const uint64 = fc.bigInt({ min: 0n, max: 2n ** 64n - 1n });
const bits = fc.integer({ min: 1, max: 2 ** 32 - 1 });

function mapOf(value, minLength = 0) {
  return fc.array(fc.tuple(key, value), { minLength, maxLength: 3 }).map(Object.fromEntries);
}

const { attributes, health } = fc.letrec((tie) => ({
  attributes: mapOf(tie('value')),
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.boolean(),
    fc.constant(null),
    fc.maxSafeInteger(),
    fc.double({ noNaN: true, noDefaultInfinity: true }).filter((number) => number !== 0),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('attributes'),
  ),
  health: fc.record({
    healthy: fc.boolean(),
    startTime: uint64,
    statusTime: uint64,
    status: text,
    lastError: text,
    components: fc.oneof({ maxDepth: 3 }, fc.constant({}), mapOf(tie('health'))),
  }),
}));

const files = fc.uniqueArray(fc.record({ key, body: bytes, contentType: text }), {
  selector: (file) => file.key,
  maxLength: 3,
});

export const offer = fc.record({ hash: bytes, files });

const packages = fc.record({
  hash: bytes,
  packages: fc.array(
    fc.record(
      {
        name: key,
        type: fc.constantFrom('top_level', 'addon'),
        version: text,
        hash: bytes,
        file: fc.record({ url: text, contentHash: bytes, signature: bytes }),
      },
      { requiredKeys: ['name', 'type', 'version', 'hash'] },
    ),
    { maxLength: 2 },
  ),
});

const packageStatus = fc.record({
  name: key,
  status: fc.constantFrom('installed', 'pending', 'installing', 'failed', 'downloading'),
  hasVersion: text,
  hasHash: bytes,
  offeredVersion: text,
  offeredHash: bytes,
  error: text,
});

export const agentMessage = fc.record(
  {
    instanceUid: bytes,
    sequenceNum: uint64,
    capabilities: bits,
    flags: fc.nat(1),
    description: fc.record({ identifying: attributes, nonIdentifying: attributes }),
    health,
    effectiveConfig: files,
    remoteConfigStatus: fc.record({
      hash: bytes,
      status: fc.constantFrom('unset', 'applied', 'applying', 'failed'),
      error: text,
    }),
    packageStatuses: fc.record({
      hash: bytes,
      packages: fc.array(packageStatus, { maxLength: 2 }),
      error: text,
    }),
    availableComponents: fc.record(
      { hash: bytes, components: mapOf(mapOf(text), 1) },
      { requiredKeys: ['hash'] },
    ),
    disconnect: fc.constant(true),
  },
  { requiredKeys: ['instanceUid', 'sequenceNum', 'capabilities', 'flags'] },
);

export const serverMessage = fc.record(
  {
    instanceUid: bytes,
    flags: bits,
    capabilities: bits,
    remoteConfig: offer,
    packages,
    newInstanceUid: bytes,
    restart: fc.constant(true),
    error: fc.record(
      {
        type: fc.constantFrom('unknown', 'bad_request', 'unavailable'),
        message: text,
        retryAfterMs: fc.nat(),
      },
      { requiredKeys: ['type', 'message'] },
    ),
  },
  { requiredKeys: ['instanceUid'] },
);
