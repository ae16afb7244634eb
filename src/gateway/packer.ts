import { pack, type Packed } from '../domain/config/packed.js';

const MOST_MODELS = 256;

/** Keeps effective configs small while they wait to be redacted. */
export class Packer {
  private readonly models = new Map<string, Uint8Array>();

  /** Bodies of one `sort` are expected to be alike. */
  pack(sort: string, body: Buffer): Packed {
    const packed = pack(body, this.models.get(sort));
    if (packed.patches !== null) return packed;
    if (this.models.size >= MOST_MODELS) this.forget();
    this.models.set(sort, packed.model);
    return packed;
  }

  /** Models hold secrets, and so are kept only while configs arrive. */
  forget(): void {
    this.models.clear();
  }
}
