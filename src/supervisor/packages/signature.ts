import { createPublicKey, createVerify, type KeyObject, verify } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { messageOf } from '../../domain/errors.js';

const KEY_TYPES = ['ec', 'rsa', 'ed25519'];
const BASE64 = /^[A-Za-z0-9+/\s]+[=\s]*$/;

/** As Cosign 3 writes it, or as Cosign 2 does. */
const bundleSchema = z.union([
  z.object({ messageSignature: z.object({ signature: z.string() }) }),
  z.object({ base64Signature: z.string() }),
]);

/** Fetches the file whose name is the asset's plus `suffix`. Nothing if there is none. */
export type FetchBeside = (suffix: string) => Promise<Buffer | undefined>;

export async function readPublicKey(path: string): Promise<KeyObject> {
  const pem = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new Error(`The package key cannot be read (${messageOf(error)}). Check --package-key.`);
  });
  // Node would derive the public half, and the host would go on holding the power to sign.
  if (pem.includes('PRIVATE KEY-----')) {
    throw new Error(`${path} holds a private key. Keep that off hosts, and give its public key.`);
  }
  const key = parseKey(pem);
  if (key && KEY_TYPES.includes(key.asymmetricKeyType ?? '')) return key;
  throw new Error(`${path} holds no usable key. Give an ECDSA, RSA or Ed25519 public key, as PEM.`);
}

export async function findSignature(offered: Buffer, fetchBeside: FetchBeside): Promise<Buffer> {
  const detached = offered.length > 0 ? offered : await fetchBeside('.sig');
  if (detached) return decode(detached);

  const bundle = await fetchBeside('.sigstore.json');
  if (bundle) return signatureInBundle(bundle);
  throw new Error(
    'The package has no signature, and this host pins a key. ' +
      'Sign it, and publish the signature beside it, as <asset>.sig or <asset>.sigstore.json.',
  );
}

export async function assertSigned(path: string, signature: Buffer, key: KeyObject): Promise<void> {
  if (await isSigned(path, signature, key)) return;
  throw new Error(
    "The package's signature does not match the key that this host pins. " +
      'Find out who published the package; if it is yours, sign it with that key.',
  );
}

async function isSigned(path: string, signature: Buffer, key: KeyObject): Promise<boolean> {
  // Ed25519 signs the message itself, not a digest, so it cannot be streamed.
  if (key.asymmetricKeyType === 'ed25519')
    return verify(null, await readFile(path), key, signature);

  const verifier = createVerify('sha256');
  for await (const chunk of createReadStream(path)) verifier.update(chunk as Buffer);
  return verifier.verify(key, signature);
}

function parseKey(pem: string): KeyObject | undefined {
  try {
    return createPublicKey(pem);
  } catch {
    return undefined;
  }
}

/** Cosign writes base64, and OpenSSL raw bytes. */
function decode(signature: Buffer): Buffer {
  const text = signature.toString('latin1');
  return BASE64.test(text) ? Buffer.from(text, 'base64') : signature;
}

function signatureInBundle(bundle: Buffer): Buffer {
  try {
    const parsed = bundleSchema.parse(JSON.parse(bundle.toString()));
    const text =
      'base64Signature' in parsed ? parsed.base64Signature : parsed.messageSignature.signature;
    return Buffer.from(text, 'base64');
  } catch {
    throw new Error(
      "The package's Sigstore bundle holds no message signature. " +
        'Make it with "cosign sign-blob --key", or publish <asset>.sig.',
    );
  }
}
