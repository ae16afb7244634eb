import { createHash, createHmac, timingSafeEqual, type Hmac } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** GitHub's own limit. */
const MOST_BYTES = 25 * 1024 * 1024;

/** Whether GitHub or GitLab sent this, knowing the secret. The body is neither kept nor parsed. */
export async function isAuthentic(request: IncomingMessage, secret: string): Promise<boolean> {
  const header = (name: string): string => String(request.headers[name] ?? '');

  const ofGitHub = header('x-hub-signature-256');
  if (ofGitHub !== '') {
    const digest = await digestOfBody(request, createHmac('sha256', secret));
    return digest !== undefined && isSame(ofGitHub, `sha256=${digest.toString('hex')}`);
  }
  // GitLab's signing tokens follow Standard Webhooks. Its older secret tokens are sent as they are.
  if (!secret.startsWith('whsec_') || header('webhook-signature') === '') {
    return isSame(header('x-gitlab-token'), secret);
  }
  const key = Buffer.from(secret.slice('whsec_'.length), 'base64');
  const start = `${header('webhook-id')}.${header('webhook-timestamp')}.`;
  const digest = await digestOfBody(request, createHmac('sha256', key).update(start));
  const signatures = header('webhook-signature').split(' ');
  return !!digest && signatures.some((each) => isSame(each, `v1,${digest.toString('base64')}`));
}

async function digestOfBody(body: AsyncIterable<Buffer>, hmac: Hmac): Promise<Buffer | undefined> {
  let length = 0;
  for await (const chunk of body) {
    length += chunk.length;
    if (length > MOST_BYTES) return undefined;
    hmac.update(chunk);
  }
  return hmac.digest();
}

function isSame(given: string, expected: string): boolean {
  const hashed = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hashed(given), hashed(expected));
}
