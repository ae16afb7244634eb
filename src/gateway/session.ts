import type { News, Report } from '../commands/reports.js';
import type { Grant } from '../commands/sessions.js';
import type { Profile } from '../domain/agent/profile.js';
import type { Install } from '../domain/agent/status.js';
import { dependsOnBuild } from '../domain/offer/choose.js';
import type { FleetPlan } from '../domain/offer/plan.js';
import type { AgentFacts, Resolution } from '../domain/offer/resolve.js';
import type { StatusRow } from '../store/entities/agents.js';
import type { Orders } from '../store/sessions.js';
import type { Allowance } from './allowance.js';
import type { EffectiveConfig } from './documents.js';
import type { Link } from './link.js';

export interface Unwritten extends News {
  effective?: EffectiveConfig;
  /** Apart from `effective`, which the next report replaces before this one is written. */
  own?: EffectiveConfig;
}

/** One agent on this gateway. It holds hashes and small shared objects, never documents for long. */
export class Session {
  readonly id: string;
  readonly status: StatusRow;
  profile: Profile;
  /** Undefined until the feed has read them. Until then it is offered nothing. */
  orders: Orders | undefined;
  resolution: Resolution | undefined;
  ended = false;

  /** Echoed in every message, in the form in which the agent sent it. */
  uidBytes: Buffer;
  /** The last offer on this connection. */
  sentHash: string | undefined;
  /** The hash of the last package on this connection. */
  sentPackage: string | undefined;
  /** Polls that it has let pass without acknowledging that offer. */
  unansweredPolls = 0;
  /** How many more polls it may make. */
  polls: Allowance | undefined;
  /** Our last reply set a flag, which an agent answers before it has looked at the offer. */
  wasPrompted = false;

  /** It has not been heard on this gateway yet. */
  isNew = true;
  /** Its first message on this link is not recorded yet, and may show that it is a Bridge. */
  isArriving = true;
  /** Its stored effective config is not the one that it last reported. */
  lacksDocument: boolean;
  askedForFullState = false;
  /** Until then, what we know of its config may be stale. */
  awaitsFullStateUntil = 0;
  descriptionRequests = 0;
  componentRequests = 0;
  /** Until then, the list of its components may be on its way. */
  awaitsBuildUntil = 0;
  /** The description under which its offer was last decided by flags. */
  routedAs: string | null | undefined;

  /** The host that spoke under this uid before the present one. */
  previousHost: string | null = null;
  brokeSequence = false;

  soakTimer: NodeJS.Timeout | undefined;
  writtenSoakMs = 0;
  writtenUpgradeSoakMs = 0;
  /** The last report on a package that its rollout was woken for. */
  signalledInstall: Install | null = null;
  private unwritten: Unwritten | undefined;

  constructor(
    readonly uid: string,
    public link: Link,
    uidBytes: Buffer,
    { profile, status, storedEffectiveHash }: Grant,
  ) {
    this.id = status.agentId;
    this.status = status;
    this.profile = profile;
    this.uidBytes = uidBytes;
    this.lacksDocument = status.effectiveHash !== storedEffectiveHash;
  }

  /** If its socket closes now, our request may be lost, and a reconnect would show no gap. */
  get owesFullState(): boolean {
    return this.askedForFullState && this.link.transport === 'websocket';
  }

  get awaitsFullState(): boolean {
    return performance.now() < this.awaitsFullStateUntil;
  }

  /** An offer made now might be one that the next moment takes back, or that the gate would stop. */
  awaitsRouting(plan: FleetPlan | undefined): boolean {
    const { orders, profile, status } = this;
    if (!orders || !plan) return false;
    if (plan.variants.length > 0 && orders.fingerprint !== profile.fingerprint) return true;
    const awaitsBuild = status.buildId === null && performance.now() < this.awaitsBuildUntil;
    return awaitsBuild && dependsOnBuild(orders);
  }

  facts(): AgentFacts | undefined {
    const { profile, orders, status } = this;
    if (!orders) return undefined;
    // Field by field, since spreading the three takes several times as long as `resolve` itself.
    return {
      described: profile.described,
      kind: profile.kind,
      type: profile.type,
      bridgeMode: profile.bridgeMode,
      fleet: orders.fleet,
      claim: orders.claim,
      pin: orders.pin,
      pinVersion: orders.pinVersion,
      pinUntil: orders.pinUntil,
      variants: orders.variants,
      admittedBy: orders.admittedBy,
      admissionAttempt: orders.admissionAttempt,
      retryAttempt: orders.retryAttempt,
      capabilities: status.capabilities,
      buildId: status.buildId,
      failures: status.failures,
      goodVersion: status.goodVersion,
      flappingAttempt: status.flappingAttempt,
    };
  }

  /** It may have lost what we last sent, so that is due again. */
  forgetSent(): void {
    this.sentHash = undefined;
    this.sentPackage = undefined;
  }

  /** Later news of a kind replaces earlier news, so an outage cannot make this grow. */
  note(news: Unwritten): void {
    this.unwritten = { ...this.unwritten, ...news };
  }

  /** A copy, so that the sequence number written is never ahead of the news written with it. */
  takeReport(): Report & Unwritten {
    const upgrade = this.status.upgrade && { ...this.status.upgrade };
    const report = { ...this.unwritten, status: { ...this.status, upgrade } };
    if (this.owesFullState) report.status.sequence = null;
    this.unwritten = undefined;
    this.writtenSoakMs = this.status.soakedMs ?? 0;
    this.writtenUpgradeSoakMs = upgrade?.soakedMs ?? 0;
    return report;
  }

  returnReport({ status, ...news }: Report & Unwritten): void {
    this.unwritten = { ...news, ...this.unwritten };
  }
}
