import type { Response } from 'undici';
import { messageOf } from '../domain/errors.js';
import { clip } from '../domain/text.js';

// Reading what other people's servers answer.

type HeaderOf = (name: string) => string | null | undefined;

/** Rejects if the body breaks off, or is longer than `limit`. */
export async function readBody(response: Response, limit: number): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > limit) throw new Error(`The answer is longer than ${limit} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function retryAfterMs(header: HeaderOf): number | undefined {
  const value = header('retry-after')?.trim();
  if (!value) return undefined;
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  // Date.parse alone finds a year in almost any text.
  return /\d\d:\d\d:\d\d/.test(value) ? untilMs(Date.parse(value), header) : undefined;
}

/** By the server's own clock, which need not agree with ours. */
export function untilMs(time: number, header: HeaderOf): number | undefined {
  const now = Date.parse(header('date') ?? '') || Date.now();
  return Number.isNaN(time) ? undefined : Math.max(0, time - now);
}

/** Why a request got no whole answer, as a sentence. */
export function describeFailure(error: unknown): string {
  if (error instanceof Error && error.name === 'TimeoutError') return 'It did not answer in time.';
  const message = messageOf(error);
  if (message === 'terminated') return 'The answer broke off.';
  return `${clip(message.split('\n')[0] ?? '', 300).replace(/\.$/, '')}.`;
}
