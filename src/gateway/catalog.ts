import { isValid } from '../domain/access/enrollment.js';
import { sha256 } from '../domain/hash.js';
import { LOCAL_FILES, type ConfigFile, type Content } from '../domain/offer/content.js';
import type { FleetPlan } from '../domain/offer/resolve.js';
import { encodeOffer } from '../opamp/codec.js';
import type { EnrollmentTokenRow } from '../store/entities/access.js';
import type { DeliverableVersion } from '../store/versions.js';

const CONTENT_TYPES: Record<string, string> = { toml: 'application/toml', conf: 'text/plain' };

/** What all sessions share: fleets, tokens and versions, as of the feed's revision. */
export class Catalog {
  readonly plans = new Map<string, FleetPlan>();
  readonly versions = new Map<string, DeliverableVersion>();
  private tokens = new Map<string, EnrollmentTokenRow>();
  private tokensBySecret = new Map<string, EnrollmentTokenRow>();
  private readonly offers = new Map<string, Buffer>();

  planOf(fleet: string | null | undefined): FleetPlan | undefined {
    return fleet == null ? undefined : this.plans.get(fleet);
  }

  setTokens(tokens: EnrollmentTokenRow[]): void {
    this.tokens = new Map(tokens.map((token) => [token.id, token]));
    this.tokensBySecret = new Map(tokens.map((token) => [token.secretHash, token]));
  }

  tokenFor(secret: string): EnrollmentTokenRow | undefined {
    return this.tokensBySecret.get(sha256(secret));
  }

  isTokenValid(id: string, now: Date): boolean {
    const token = this.tokens.get(id);
    return token !== undefined && isValid(token, now);
  }

  /** Encoded once, and shared by all its recipients. Never an empty map, which stops a collector. */
  encoded(content: Content): Buffer | undefined {
    const cached = this.offers.get(content.hash);
    if (cached) return cached;
    const files = this.filesOf(content);
    if (files.length === 0) return undefined;
    const offer = encodeOffer({
      hash: Buffer.from(content.hash, 'hex'),
      files: files.map(({ key, body }) => ({
        key,
        body: Buffer.from(body),
        contentType: CONTENT_TYPES[key.slice(key.lastIndexOf('.') + 1)] ?? 'text/yaml',
      })),
    });
    this.offers.set(content.hash, offer);
    return offer;
  }

  keepOnly(versionIds: Set<string>): void {
    for (const id of this.versions.keys()) {
      if (!versionIds.has(id)) this.versions.delete(id);
    }
    this.offers.clear();
  }

  private filesOf({ version, bridgeKey }: Content): ConfigFile[] {
    if (version === null) return LOCAL_FILES;
    const files = this.versions.get(version)?.files ?? [];
    return bridgeKey === undefined ? files : files.map(({ body }) => ({ key: bridgeKey, body }));
  }
}
