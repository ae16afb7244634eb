import type { Writable } from 'node:stream';

const MOST_UNREAD_BYTES = 8 * 1024 * 1024;

/** Drops what a stalled reader leaves unread: neither the agent nor our memory may depend on it. */
export function passTo(sink: Writable): (chunk: Buffer) => void {
  let dropped = 0;
  return (chunk) => {
    if (sink.writableLength > MOST_UNREAD_BYTES) {
      dropped += chunk.length;
      return;
    }
    if (dropped > 0) sink.write(`\n[tidegate dropped ${dropped} bytes that nobody was reading]\n`);
    dropped = 0;
    sink.write(chunk);
  };
}
