import { isValid } from '../domain/access/enrollment.js';
import { Inventories } from '../domain/build/inventory.js';
import { sha256 } from '../domain/hash.js';
import type { FleetPlan, Known } from '../domain/offer/plan.js';
import type { EnrollmentTokenRow } from '../store/entities/access.js';
import type { DeliverableVersion } from '../store/versions.js';

/** What all sessions share: fleets, tokens, versions and builds, as of the feed's revision. */
export class Catalog implements Known {
  readonly plans = new Map<string, FleetPlan>();
  readonly versions = new Map<string, DeliverableVersion>();
  readonly builds = new Inventories();
  private tokens = new Map<string, EnrollmentTokenRow>();
  private tokensBySecret = new Map<string, EnrollmentTokenRow>();
  /** Encoded, by hash. */
  readonly offers = new Map<string, Buffer>();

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

  keepOnly(versionIds: Set<string>, buildIds: Set<string>, offerHashes: Set<string>): void {
    for (const id of this.versions.keys()) {
      if (!versionIds.has(id)) this.versions.delete(id);
    }
    this.builds.keepOnly(buildIds);
    for (const hash of this.offers.keys()) {
      if (!offerHashes.has(hash)) this.offers.delete(hash);
    }
  }
}
