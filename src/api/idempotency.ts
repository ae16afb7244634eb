import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import type { Tx } from '../commands/transaction.js';
import { invalid } from '../domain/errors.js';
import { canonicalJson } from '../domain/hash.js';
import { Replays } from '../store/entities/ledger.js';
import { lockKey } from '../store/locks.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

interface Repeatable {
  credential: string;
  key: string;
  request: unknown;
}

/**
 * Runs `work` unless this credential has used the key before, and then gives the first answer.
 * The answer commits with the change, so a crash cannot leave one without the other.
 */
export async function once<Answer>(
  tx: Tx,
  { credential, key, request }: Repeatable,
  work: () => Promise<Answer>,
): Promise<{ answer: Answer; isReplay: boolean }> {
  const derive = (...parts: unknown[]): Buffer =>
    createHmac('sha256', credential).update(canonicalJson(parts)).digest();
  const id = derive('id', key).toString('hex');
  const requestHash = derive('request', request).toString('hex');
  const secret = derive('secret', key);

  await lockKey(tx.db, id);
  const stored = await tx.db.findOneBy(Replays, { id });
  if (stored?.requestHash === requestHash) {
    return { answer: JSON.parse(decrypt(stored.answer, secret)) as Answer, isReplay: true };
  }
  if (stored) {
    throw invalid(
      'idempotency_key_reused',
      'This Idempotency-Key was used for a different request.',
      'Use a new key for each new request.',
    );
  }
  const answer = await work();
  const sealed = encrypt(JSON.stringify(answer), secret);
  await tx.db.insert(Replays, { id, requestHash, answer: sealed, createdAt: tx.now });
  return { answer, isReplay: false };
}

function encrypt(text: string, secret: Buffer): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, secret, nonce);
  const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString('base64');
}

function decrypt(stored: string, secret: Buffer): string {
  const bytes = Buffer.from(stored, 'base64');
  const decipher = createDecipheriv(CIPHER, secret, bytes.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
  const sealed = bytes.subarray(NONCE_BYTES + TAG_BYTES);
  return Buffer.concat([decipher.update(sealed), decipher.final()]).toString();
}
