import { decodeConfigFile } from '../domain/config/encoding.js';
import type { Finding } from '../domain/config/finding.js';
import { formatBytes } from '../domain/config/limits.js';
import { DomainError } from '../domain/errors.js';

export interface Text {
  /** Empty if there is a problem. */
  body: string;
  /** Why the file has no text that could be checked. */
  problem?: Finding;
}

/** Stops reading once the text cannot be within the limit. */
export async function readText(stream: AsyncIterable<Buffer>, maxBytes: number): Promise<Text> {
  // The limit is on UTF-8, and the same text in UTF-16 can have twice the bytes, and a BOM.
  const mostRead = 2 * maxBytes + 2;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > mostRead) return { body: '', problem: tooLarge(maxBytes) };
    chunks.push(chunk);
  }
  try {
    return { body: decodeConfigFile(Buffer.concat(chunks)) };
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    const { line, column } = error.errors[0] ?? {};
    return { body: '', problem: { code: error.code, message: error.message, line, column } };
  }
}

function tooLarge(maxBytes: number): Finding {
  const limit = formatBytes(maxBytes);
  const message = `The file is over the config size limit of ${limit}. Split it into a bundle.`;
  return { code: 'too_large', message };
}
