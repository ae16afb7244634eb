/** Past this many, a text has little in common with its model. */
const MOST_PATCHES = 32;
const LINE_FEED = 0x0a;

/** So many bytes of the model, then these in Latin-1, in place of the rest of the model's line. */
type Patch = [kept: number, written: string];

/** Bytes, as what sets them apart from others that are held anyway. */
export interface Packed {
  model: Uint8Array;
  /** Null where it is the model itself. */
  patches: Patch[] | null;
}

/** Agents on one config report texts that differ in a few lines, such as those with their uid. */
export function pack(body: Buffer, model: Uint8Array | undefined): Packed {
  const whole = { model: body, patches: null };
  if (!model) return whole;
  const patches: Patch[] = [];
  let writtenBytes = 0;
  for (let at = 0, from = 0; at < body.length;) {
    const kept = sharedLength(body, at, model, from);
    const end = lineEnd(body, at + kept);
    writtenBytes += end - at - kept;
    if (patches.length === MOST_PATCHES || writtenBytes > body.length / 2) return whole;
    patches.push([kept, body.toString('latin1', at + kept, end)]);
    at = end;
    from = lineEnd(model, from + kept);
  }
  // A copy has no room to grow, which would be larger than its content.
  return { model, patches: [...patches] };
}

export function unpack({ model, patches }: Packed): Buffer {
  if (patches === null) return Buffer.from(model.buffer, model.byteOffset, model.length);
  const parts: Uint8Array[] = [];
  let from = 0;
  for (const [kept, written] of patches) {
    parts.push(model.subarray(from, from + kept), Buffer.from(written, 'latin1'));
    from = lineEnd(model, from + kept);
  }
  return Buffer.concat(parts);
}

/** By halving, since a native comparison is many times faster than a loop over bytes. */
function sharedLength(body: Buffer, at: number, model: Uint8Array, from: number): number {
  let least = 0;
  let most = Math.min(body.length - at, model.length - from);
  for (let tried = most; least < most; tried = Math.ceil((least + most) / 2)) {
    const isSame = body.compare(model, from + least, from + tried, at + least, at + tried) === 0;
    if (isSame) least = tried;
    else most = tried - 1;
  }
  return least;
}

function lineEnd(bytes: Uint8Array, from: number): number {
  return bytes.indexOf(LINE_FEED, from) + 1 || bytes.length;
}
