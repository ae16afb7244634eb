import { forgiveFailure } from '../domain/agent/config-progress.js';
import { updateLastGood } from '../domain/agent/last-good.js';
import { follows } from '../domain/agent/sequence.js';
import type { Trial } from '../domain/agent/status.js';
import { awaitsWord, beginTrial, recordSignOfLife, updateTrial } from '../domain/agent/trial.js';
import { followUpgrade, suspectOf, updateUpgradeTrial } from '../domain/agent/upgrade-trial.js';
import { defaultThatLiftsPin } from '../domain/offer/choose.js';
import { resolve, type Resolution } from '../domain/offer/resolve.js';
import { encodeServerMessage } from '../opamp/codec.js';
import type { AgentMessage } from '../opamp/messages.js';
import { ServerFlag } from '../opamp/protocol.js';
import type { Builds } from './builds.js';
import type { Catalog } from './catalog.js';
import type { Clock } from './clock.js';
import type { Delivery } from './delivery.js';
import { continuityOf, mayHaveLostOffer } from './full-state.js';
import { takeConfigStatus, takeDescription, takeEffectiveConfig, takeHealth } from './intake.js';
import { takePackageStatuses } from './packages.js';
import type { Packer } from './packer.js';
import { PushQueue } from './push-queue.js';
import type { Session } from './session.js';
import type { Sessions } from './sessions.js';
import { watchSoaks } from './soak.js';
import { Tally } from './tally.js';
import type { WriteBehind } from './write-behind.js';

/** How long an offer waits for an agent that ignores our request for its full state or its build. */
const PATIENCE_MS = 3000;
const FLAPPING = { flips: 4, withinMs: 10 * 60_000 };

interface ConversationOptions {
  catalog: Catalog;
  clock: Clock;
  builds: Builds;
  delivery: Delivery;
  packer: Packer;
  sessions: Sessions;
  writeBehind: WriteBehind;
}

/** Takes an agent's message, or a change of its orders, and sends what follows. It never waits. */
export class Conversation {
  /** By agent, not on its session: a config that flips it may also make it reconnect. */
  private readonly flips = new Tally(FLAPPING.withinMs);
  private readonly pushes = new PushQueue(
    (session) => this.sendWhatIsDue(session),
    () => this.options.writeBehind.isBehind,
  );

  constructor(private readonly options: ConversationOptions) {}

  answer(session: Session, message: AgentMessage, newInstanceUid?: Buffer): void {
    const { clock, builds, sessions, writeBehind } = this.options;
    const { status } = session;
    const now = clock.now();
    const before = { ...status };
    const upgradeBefore = status.upgrade && { ...status.upgrade };
    const owedFullState = session.owesFullState;
    const { needsFullState, isComplete } = continuityOf(session, message);

    this.pushes.noteAnswer(session);
    if (mayHaveLostOffer(session, message)) session.forgetSent();
    recordSignOfLife(status, now);
    const hasNews = this.record(session, message, isComplete, now);
    this.expectFullState(session, message, needsFullState);
    const needsComponents = builds.needsList(session);
    if (needsComponents && session.componentRequests === 1) this.expectBuild(session);
    // No sequence number was stored while we waited.
    const isInStepAgain = owedFullState && !session.owesFullState;
    const hasChanged =
      hasNews || isInStepAgain || differs(before, status) || differs(upgradeBefore, status.upgrade);
    if (session.isNew || hasChanged) writeBehind.mark(session);
    session.isNew = false;
    session.isArriving = false;
    session.uidBytes = message.instanceUid;

    if (message.disconnect) {
      session.link.send(encodeServerMessage({ instanceUid: message.instanceUid }));
      return sessions.end(session, true);
    }
    const flags =
      (needsFullState ? ServerFlag.ReportFullState : 0) |
      (needsComponents ? ServerFlag.ReportAvailableComponents : 0);
    this.send(session, { flags, newInstanceUid, withoutOffer: this.pushes.holdsBack(session) });
    if (newInstanceUid) session.uidBytes = newInstanceUid;
  }

  /** Its orders or its fleet have changed, or the lease is back. */
  push(session: Session): void {
    this.review(session);
    this.sendWhatIsDue(session);
  }

  /** All are reviewed at once, so that none is sent what no longer holds while it waits its turn. */
  pushAll(sessions: Iterable<Session>): void {
    for (const session of sessions) {
      this.review(session);
      this.pushes.add(session);
    }
    this.pushes.run();
  }

  private review(session: Session): void {
    if (session.ended) return;
    const now = this.options.clock.now();
    const { resolution: earlier, routedAs } = session;
    this.reconsider(session, now);
    // Flags see a new description only once it is stored, so that is when it flips an offer.
    session.routedAs = session.orders?.fingerprint;
    if (routedAs !== undefined && routedAs !== session.routedAs)
      this.noteFlip(session, earlier, now);
  }

  /** Returns whether that was a new offer. */
  private sendWhatIsDue(session: Session): boolean {
    // One that is arriving gets what is due with the reply to its first message.
    if (session.ended || session.isArriving) return false;
    const { sentHash } = session;
    this.send(session);
    if (awaitsWord(session.status)) session.link.ping();
    return session.sentHash !== sentHash;
  }

  /** Its socket answered a ping. */
  heard(session: Session): void {
    const { status } = session;
    const now = this.options.clock.now();
    recordSignOfLife(status, now);
    if (awaitsWord(status)) {
      updateTrial(status, now);
      this.options.writeBehind.mark(session);
    }
    watchSoaks(session, this.options.writeBehind, now);
  }

  /** Returns whether there is something to write that the status does not show. */
  private record(session: Session, message: AgentMessage, isComplete: boolean, now: Date): boolean {
    const { status, resolution: earlier } = session;
    const { builds, packer } = this.options;
    const { failures, goodVersion, buildId } = status;
    const lackedDocument = session.lacksDocument;
    const hasGap = !follows(status.sequence, message.sequenceNum);
    if (hasGap) session.brokeSequence = !session.isNew;
    status.sequence = message.sequenceNum.toString();

    const looksDifferent = takeDescription(session, message, now);
    if (looksDifferent) {
      this.reconsider(session, now);
      this.noteFlip(session, earlier, now);
    }
    if (message.availableComponents) builds.record(session, message.availableComponents);
    else if (message.description && (hasGap || isComplete)) builds.forgetUnreported(session);
    builds.recall(session);
    if (status.buildId !== buildId) this.reconsider(session, now);

    if (message.health) takeHealth(session, message.health, now);
    if (message.remoteConfigStatus || isComplete) {
      takeConfigStatus(session, message.remoteConfigStatus, now);
    }
    if (message.effectiveConfig) takeEffectiveConfig(session, message.effectiveConfig, packer, now);
    if (message.packageStatuses) takePackageStatuses(session, message.packageStatuses);

    updateTrial(status, now);
    updateUpgradeTrial(status, session.profile.serviceVersion, now);
    forgiveFailure(status);
    // A config is no less good for a new binary that falls over on it.
    if (suspectOf(status, session.orders) !== 'version') {
      updateLastGood(status, session.resolution?.hold !== undefined);
    }
    if (status.failures !== failures || status.goodVersion !== goodVersion) {
      this.reconsider(session, now);
    }
    return looksDifferent || lackedDocument !== session.lacksDocument;
  }

  /** An offer that rests on a stale status could send a config twice. */
  private expectFullState(session: Session, message: AgentMessage, isAsked: boolean): void {
    const wasWaiting = session.awaitsFullState;
    // Messages that were already on their way arrive before the answer.
    const isUnanswered = session.askedForFullState && message.description === undefined;
    session.askedForFullState = isAsked || isUnanswered;
    if (message.remoteConfigStatus || !session.askedForFullState) {
      session.awaitsFullStateUntil = 0;
    } else if (isAsked && !wasWaiting && !isUnanswered) {
      session.awaitsFullStateUntil = performance.now() + PATIENCE_MS;
      setTimeout(() => this.push(session), PATIENCE_MS + 10).unref();
    }
  }

  private expectBuild(session: Session): void {
    session.awaitsBuildUntil = performance.now() + PATIENCE_MS;
    setTimeout(() => this.push(session), PATIENCE_MS + 10).unref();
  }

  private reconsider(session: Session, now: Date): void {
    const { catalog, writeBehind } = this.options;
    const { status } = session;
    const facts = session.facts();
    if (!facts) return;
    const earlier = session.resolution;
    const plan = catalog.planOf(facts.fleet);
    const resolution = resolve(facts, plan, catalog);
    session.resolution = resolution;
    const upgrade = session.orders?.upgrade ?? null;
    if (followUpgrade(status, upgrade, session.profile.serviceVersion, now)) {
      session.writtenUpgradeSoakMs = 0;
      writeBehind.mark(session);
    }

    // A hold or a pin that has lapsed must not come back when the agent's offer changes again.
    if (status.flappingAttempt !== null && resolution.attempt > status.flappingAttempt) {
      status.flappingAttempt = null;
      writeBehind.mark(session);
    }
    const fitsDefault = defaultThatLiftsPin(facts, plan, catalog);
    if (fitsDefault) {
      session.note({ fitsDefault });
      writeBehind.mark(session);
    }
    const { failure, desired } = resolution;
    if (failure && failure !== earlier?.failure && facts.fleet && desired?.version) {
      session.note({
        failure: { fleet: facts.fleet, version: desired.version, error: failure.error },
      });
      writeBehind.mark(session);
    }
    if (resolution.kind !== 'offer') return;
    const { content, attempt } = resolution;
    if (content.hash !== status.trialHash || attempt > status.trialAttempt) {
      beginTrial(status, content.hash, attempt, now);
      session.writtenSoakMs = 0;
      if (status.appliedAt === null) writeBehind.markAwaitingAnswer(session);
      else writeBehind.mark(session);
    }
  }

  /** A config can change the very attributes that chose it. A few such turns end in a hold. */
  private noteFlip(session: Session, earlier: Resolution | undefined, now: Date): void {
    const { resolution, status } = session;
    if (resolution?.kind !== 'offer' || status.offeredHash === null) return;
    const { hash } = resolution.desired;
    if (hash === earlier?.desired?.hash || hash === status.offeredHash) return;

    if (this.flips.add(session.id) < FLAPPING.flips) return;
    this.flips.forget(session.id);
    status.flappingAttempt = Math.max(resolution.attempt, status.offeredAttempt);
    this.reconsider(session, now);
  }

  private send(session: Session, reply?: Parameters<Delivery['deliver']>[1]): void {
    const { clock, delivery, writeBehind } = this.options;
    const { failures, restartSent } = session.status;
    if (delivery.deliver(session, reply)) {
      const { status } = session;
      const isPushedOffer =
        !reply && status.failures === failures && status.restartSent === restartSent;
      if (isPushedOffer) writeBehind.markAwaitingAnswer(session);
      else writeBehind.mark(session);
    }
    if (session.status.failures !== failures) this.reconsider(session, clock.now());
    watchSoaks(session, writeBehind, clock.now());
  }
}

/** What every heartbeat moves. None of it is worth a write by itself. */
const MOVES_ALWAYS = new Set(['sequence', 'seenAt', 'soakedMs', 'cameUp', 'lastUnhealthyAt']);

function differs<Part extends Trial>(before: Part | null, after: Part | null): boolean {
  if (before === null || after === null) return before !== after;
  for (const key in after) {
    if (before[key] !== after[key] && !MOVES_ALWAYS.has(key)) return true;
  }
  return (before.soakedMs === null) !== (after.soakedMs === null);
}
