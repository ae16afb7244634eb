import type { ConfigFile } from './dialect.js';

/** Room for the hash, the agent's uid, the flags and the header of the message. */
const BYTES_PER_MESSAGE = 128;
/** Room for a content type, and for the tags and lengths around it, the key and the body. */
const BYTES_PER_FILE = 40;

/** No OpAMP message that offers these files is larger. */
export function offerBytes(files: ConfigFile[]): number {
  return files.reduce(
    (sum, { key, body }) => sum + Buffer.byteLength(key) + Buffer.byteLength(body) + BYTES_PER_FILE,
    BYTES_PER_MESSAGE,
  );
}
