import Long from 'long';

type Maybe<T> = T | null | undefined;

export function readUint64(value: Maybe<Long>): bigint {
  if (!value) return 0n;
  const low = BigInt(value.low >>> 0);
  return value.high === 0 ? low : (BigInt(value.high >>> 0) << 32n) | low;
}

/** The generated encoders write a bigint as 0, without complaint. */
export function writeUint64(value: bigint): Long {
  return Long.fromBigInt(value, true);
}

export function readBits(value: Long): number {
  return value.low >>> 0;
}

export function writeBits(bits: number | undefined): Long | undefined {
  return bits ? Long.fromBits(bits, 0, true) : undefined;
}

/** For uids and hashes: they outlive their message, and a view would keep all of it in memory. */
export function copyBytes(bytes: Maybe<Uint8Array>): Buffer {
  return bytes ? Buffer.from(bytes) : Buffer.alloc(0);
}

export function viewBytes(bytes: Maybe<Uint8Array>): Buffer {
  if (!bytes) return Buffer.alloc(0);
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

interface Entry<Value> {
  key?: string | null;
  value?: Value | null;
}

/** `fromEntries` defines properties instead of assigning them, so `__proto__` is just a key. */
export function readMap<Wire, Plain>(
  entries: Maybe<Entry<Wire>[]>,
  read: (value: Maybe<Wire>) => Plain,
): Record<string, Plain> {
  if (!entries?.length) return {};
  return Object.fromEntries(entries.map(({ key, value }) => [key ?? '', read(value)]));
}

export function writeMap<Plain, Wire>(
  map: Record<string, Plain>,
  write: (value: Plain) => Wire,
): Entry<Wire>[] {
  return Object.entries(map).map(([key, value]) => ({ key, value: write(value) }));
}
