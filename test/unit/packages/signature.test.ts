import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPublicKey } from '../../../src/supervisor/packages/signature.js';
import { aSigner, packageOf, startMirror } from '../../support/packages.js';
import { ASSET, BINARY, bypassProxies, obtain, scratchFolder } from './scratch.js';

const PACKAGE = packageOf(BINARY);
const signer = aSigner();
const { publicKey } = signer;

bypassProxies();

const DIGEST_AND_SIGN = `dgst -sha256 -sign key.pem ${ASSET}`;

test.each([
  ['EC -pkeyopt ec_paramgen_curve:P-256', DIGEST_AND_SIGN],
  ['RSA', DIGEST_AND_SIGN],
  ['ED25519', `pkeyutl -sign -rawin -inkey key.pem -in ${ASSET}`],
])('a signature that OpenSSL made with %s is accepted', async (algorithm, signing) => {
  const cwd = scratchFolder();
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd, stdio: 'pipe' });
  writeFileSync(join(cwd, ASSET), PACKAGE);
  openssl(`genpkey -algorithm ${algorithm} -out key.pem`);
  openssl('pkey -in key.pem -pubout -out key.pub');
  const mirror = await startMirror();
  mirror.put(`${ASSET}.sig`, openssl(signing));

  const pinned = await readPublicKey(join(cwd, 'key.pub'));
  const path = await obtain(mirror.publish(ASSET, PACKAGE), { publicKey: pinned });

  expect(readFileSync(path)).toEqual(BINARY);
});

test.each([
  ['.sig', `${signer.sign(PACKAGE)}\n`],
  ['.sigstore.json', JSON.stringify({ messageSignature: { signature: signer.sign(PACKAGE) } })],
  ['.sigstore.json', JSON.stringify({ base64Signature: signer.sign(PACKAGE) })],
])('a base64 signature is found in %s, also when the URL has a query', async (suffix, body) => {
  const mirror = await startMirror();
  mirror.put(ASSET + suffix, body);
  const file = mirror.publish(ASSET, PACKAGE);

  const path = await obtain({ ...file, url: `${file.url}?token=1` }, { publicKey });

  expect(readFileSync(path)).toEqual(BINARY);
});

test("the offer's own signature goes before any on the mirror", async () => {
  const mirror = await startMirror();
  const file = mirror.publish(ASSET, PACKAGE, { signer: aSigner() });

  await obtain({ ...file, signature: Buffer.from(signer.sign(PACKAGE), 'base64') }, { publicKey });

  expect(mirror.requests()).toBe(1);
});

test.each([
  ["another key's signature", '.sig', aSigner().sign(PACKAGE), 'does not match the key'],
  ["another file's signature", '.sig', signer.sign(BINARY), 'does not match the key'],
  ['an empty signature', '.sig', '', 'does not match the key'],
  ['a bundle without a signature', '.sigstore.json', '{}', 'holds no message signature'],
  ['no signature', '.txt', '', 'has no signature'],
])('a package with %s is not unpacked', async (_case, suffix, body, cause) => {
  const mirror = await startMirror();
  mirror.put(ASSET + suffix, body);
  const into = scratchFolder();

  await expect(obtain(mirror.publish(ASSET, PACKAGE), { publicKey, into })).rejects.toThrow(cause);
  expect(readdirSync(into)).not.toContain('binary');
});

test.each(['ec', 'rsa', 'ed25519'])('noise is no signature for an %s key', async (type) => {
  const file = (await startMirror()).publish(ASSET, PACKAGE);
  const signature = Buffer.from('<html>Sign in</html>');

  await expect(
    obtain({ ...file, signature }, { publicKey: aSigner(type).publicKey }),
  ).rejects.toThrow('does not match the key');
});

const exchangeKeys = generateKeyPairSync('x25519');

test.each([
  ['holds a private key', exchangeKeys.privateKey.export({ type: 'pkcs8', format: 'pem' })],
  ['holds no usable key', exchangeKeys.publicKey.export({ type: 'spki', format: 'pem' })],
  ['holds no usable key', 'text'],
])('a key file that %s is refused', async (cause, text) => {
  const path = join(scratchFolder(), 'key');
  writeFileSync(path, text);

  await expect(readPublicKey(path)).rejects.toThrow(cause);
});
