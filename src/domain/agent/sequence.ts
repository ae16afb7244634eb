/** Whether `received` is the message right after `last`, so that none was lost between. */
export function follows(last: string | null, received: bigint): boolean {
  return last !== null && BigInt(last) + 1n === received;
}

/** Clients count from 0 or from 1. */
export function isOpening(received: bigint): boolean {
  return received <= 1n;
}

/** Whether `received` can be a later message of the same run, with any number between. */
export function isAhead(last: string | null, received: bigint): boolean {
  return last === null || received > BigInt(last);
}

/** Whether it runs on unbroken. Any two new processes would seem to, so their start is no proof. */
function continues(last: string | null, received: bigint): boolean {
  return follows(last, received) && !isOpening(received);
}

interface Holder {
  hostName: string | null;
  sequence: string | null;
}

interface Newcomer {
  hostName: string | null;
  sequence: bigint;
}

/**
 * Whether a newcomer with the uid of an agent whose socket is still open is another machine.
 * A reconnect that overlaps its own dead socket continues the sequence, or names the same host.
 */
export function isClone(holder: Holder, newcomer: Newcomer): boolean {
  if (continues(holder.sequence, newcomer.sequence)) return false;
  if (holder.hostName === null || newcomer.hostName === null) return false;
  return holder.hostName !== newcomer.hostName;
}
