import { randomFillSync } from 'node:crypto';
import { ulidToUUID } from 'ulid';
import { UUID_SHAPE } from '../domain/agent/id.js';

const UID_BYTES = 16;
const ULID_LENGTH = 26;
// 26 characters hold 130 bits, so the first is at most 7.
const ULID_TEXT = /^[0-7][0-9A-HJKMNP-TV-Z]{25}$/i;

/** UUID text for 16 bytes, or for the ULID text that older agents send; otherwise undefined. */
export function uidToText(bytes: Buffer): string | undefined {
  if (bytes.length === UID_BYTES) {
    const hex = bytes.toString('hex');
    return [
      hex.slice(0, 8),
      hex.slice(8, 12),
      hex.slice(12, 16),
      hex.slice(16, 20),
      hex.slice(20),
    ].join('-');
  }
  if (bytes.length !== ULID_LENGTH) return undefined;
  const text = bytes.toString('latin1');
  return ULID_TEXT.test(text) ? ulidToUUID(text.toUpperCase()).toLowerCase() : undefined;
}

export function uidFromText(text: string): Buffer {
  if (!UUID_SHAPE.test(text)) {
    throw new Error(`"${text}" is not an instance uid. Give a UUID, with its hyphens.`);
  }
  return Buffer.from(text.replaceAll('-', ''), 'hex');
}

/** A UUIDv7: 48 bits of time, then random bits around the version and variant. */
export function newUid(): Buffer {
  const uid = randomFillSync(Buffer.alloc(UID_BYTES));
  uid.writeUIntBE(Date.now(), 0, 6);
  uid.writeUInt8(0x70 | (uid.readUInt8(6) & 0x0f), 6);
  uid.writeUInt8(0x80 | (uid.readUInt8(8) & 0x3f), 8);
  return uid;
}
