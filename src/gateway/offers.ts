import { messageOf } from '../domain/errors.js';
import { LOCAL_FILES, type ConfigFile, type Content } from '../domain/offer/content.js';
import type { Inspector } from '../offload/inspector.js';
import { encodeOffer } from '../opamp/codec.js';
import type { Logger } from '../server/logger.js';
import type { Catalog } from './catalog.js';

const CONTENT_TYPES: Record<string, string> = { toml: 'application/toml', conf: 'text/plain' };
const MERGE_AGAIN_MS = 60_000;

/** Encodes each offer once, for all its recipients to share. */
export class Offers {
  private readonly merging = new Set<string>();

  constructor(
    private readonly catalog: Catalog,
    private readonly inspector: Inspector,
    private readonly log: Logger,
    private readonly onMerged: () => void,
  ) {}

  /** Never an empty map, which stops a collector. Nothing either while a Bridge's is being merged. */
  encoded(content: Content): Buffer | undefined {
    const { hash, bridgeKey } = content;
    const cached = this.catalog.offers.get(hash);
    if (cached) return cached;

    const files = this.filesOf(content);
    const [first, second] = files;
    if (!first) return undefined;
    if (bridgeKey === undefined) return this.encode(hash, files);
    if (!second) return this.encode(hash, [{ key: bridgeKey, body: first.body }]);
    if (!this.merging.has(hash)) void this.merge(hash, bridgeKey, files);
    return undefined;
  }

  private filesOf({ version, tap }: Content): ConfigFile[] {
    if (version === null) return LOCAL_FILES;
    const files = this.catalog.versions.get(version)?.files ?? [];
    return tap && files.length > 0 ? [...files, tap] : files;
  }

  private async merge(hash: string, key: string, files: ConfigFile[]): Promise<void> {
    this.merging.add(hash);
    try {
      this.encode(hash, [{ key, body: await this.inspector.merge(files) }]);
    } catch (error) {
      this.log.warn(`Cannot merge a config for a Bridge: ${messageOf(error)}`);
      setTimeout(() => this.merging.delete(hash), MERGE_AGAIN_MS).unref();
      return;
    }
    this.merging.delete(hash);
    this.onMerged();
  }

  private encode(hash: string, files: ConfigFile[]): Buffer {
    const offer = encodeOffer({
      hash: Buffer.from(hash, 'hex'),
      files: files.map(({ key, body }) => ({
        key,
        body: Buffer.from(body),
        contentType: CONTENT_TYPES[key.slice(key.lastIndexOf('.') + 1)] ?? 'text/yaml',
      })),
    });
    this.catalog.offers.set(hash, offer);
    return offer;
  }
}
