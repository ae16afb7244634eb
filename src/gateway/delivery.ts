import { can } from '../domain/agent/capabilities.js';
import { recordFailure, recordOffer } from '../domain/agent/config-progress.js';
import { expectRestart } from '../domain/agent/trial.js';
import { expectConfig } from '../domain/agent/upgrade-trial.js';
import { isLockedBridge } from '../domain/offer/eligibility.js';
import type { Offer } from '../domain/offer/resolve.js';
import { encodeServerMessage } from '../opamp/codec.js';
import type { PackageOffer, ServerMessage } from '../opamp/messages.js';
import { ServerCapability } from '../opamp/protocol.js';
import type { Catalog } from './catalog.js';
import type { Clock } from './clock.js';
import type { GatewayMetrics } from './metrics.js';
import type { Offers } from './offers.js';
import { dueOrderOf, packageOfferOf } from './packages.js';
import type { Session } from './session.js';

export const CAPABILITIES =
  ServerCapability.AcceptsStatus |
  ServerCapability.OffersRemoteConfig |
  ServerCapability.AcceptsEffectiveConfig |
  ServerCapability.OffersPackages |
  ServerCapability.AcceptsPackagesStatus;

/** Room for the header, uid and flags around an offer. */
const ENVELOPE_BYTES = 64;
/** A restart that arrives much later than it was asked for would be a surprise. */
const RESTART_VALID_MS = 5 * 60_000;
/** A poller that never acknowledges gets the offer this often, and then ever more rarely. */
const EAGER_REPEATS = 16;

export interface Reply extends Pick<ServerMessage, 'flags' | 'newInstanceUid'> {
  withoutOffer?: boolean;
}

interface DeliveryOptions {
  catalog: Catalog;
  offers: Offers;
  clock: Clock;
  metrics: GatewayMetrics;
  maxMessageBytes: number;
  holdsLease: () => boolean;
}

/** The one path by which an offer, a package or a command reaches an agent, past the Bridge guard. */
export class Delivery {
  constructor(private readonly options: DeliveryOptions) {}

  /**
   * Answers a message with `reply` and whatever is due, or without `reply` pushes what is due.
   * Returns whether the session's status changed.
   */
  deliver(session: Session, reply?: Reply): boolean {
    const { link, status } = session;
    if (!reply && link.transport === 'http') return false;
    const envelope = { instanceUid: session.uidBytes, capabilities: CAPABILITIES };
    const isPlainReply = !reply?.flags && !reply?.newInstanceUid;

    // A command must travel alone, so a poller gets its offer with the next poll.
    const restarts = (link.transport === 'websocket' || isPlainReply) && this.takeRestart(session);
    const command = restarts && encodeServerMessage({ ...envelope, restart: true });
    if (command && link.transport === 'http') {
      link.send(command);
      return true;
    }

    const { failures } = status;
    const offer = reply?.withoutOffer ? undefined : this.takeOffer(session);
    const packages = this.takePackage(session);
    if (reply) session.wasPrompted = Boolean(reply.flags);
    if (reply || offer || packages) {
      const { flags, newInstanceUid } = reply ?? {};
      link.send(encodeServerMessage({ ...envelope, flags, newInstanceUid, packages }), offer);
    }
    if (command) link.send(command);
    return restarts || offer !== undefined || status.failures !== failures;
  }

  private takeRestart(session: Session): boolean {
    const { status, profile, orders } = session;
    if (!orders?.restartRequestedAt || orders.restartAttempt <= status.restartSent) return false;
    if (!this.options.holdsLease() || session.awaitsFullState) return false;
    if (!profile.described || profile.kind === 'bridge') return false;
    const age = this.options.clock.now().getTime() - orders.restartRequestedAt.getTime();
    if (age > RESTART_VALID_MS || !can(status, 'AcceptsRestartCommand')) return false;

    status.restartSent = orders.restartAttempt;
    expectRestart(status);
    return true;
  }

  private takePackage(session: Session): PackageOffer | undefined {
    const order = dueOrderOf(session);
    if (!order || !this.options.holdsLease() || session.awaitsFullState) return undefined;
    const { kind } = session.profile;
    if (kind !== 'collector' && kind !== 'updater') return undefined;
    session.sentPackage = order.hash;
    return packageOfferOf(order);
  }

  private takeOffer(session: Session): Buffer | undefined {
    const { catalog, offers, metrics, maxMessageBytes, holdsLease } = this.options;
    const { resolution: offer, status, profile } = session;
    if (offer?.kind !== 'offer' || !holdsLease()) return undefined;
    const plan = catalog.planOf(session.orders?.fleet);
    if (session.awaitsFullState || session.awaitsRouting(plan)) return undefined;
    if (!isDue(session, offer)) return undefined;
    // `resolve` has checked this too. A fault there must still not reach a Bridge.
    if (!profile.described || isLockedBridge(profile, plan?.bridge)) return undefined;

    if (session.link.defersOffer(session)) return undefined;

    const encoded = offers.encoded(offer.content);
    if (!encoded) return undefined;
    if (encoded.length + ENVELOPE_BYTES > maxMessageBytes) {
      const error =
        `The offer has ${encoded.length} bytes, and a message may have ${maxMessageBytes}. ` +
        'Shorten the config, or raise limits.opampMessage and retry.';
      recordFailure(status, { hash: offer.content.hash, attempt: offer.attempt, error });
      return undefined;
    }
    if (session.sentHash !== offer.content.hash) session.unansweredPolls = 0;
    session.sentHash = offer.content.hash;
    recordOffer(status, offer);
    expectConfig(status);
    metrics.offers.inc();
    return encoded;
  }
}

function isDue(session: Session, { content: { hash }, attempt }: Offer): boolean {
  const { status } = session;
  if (hash !== (session.sentHash ?? status.reportedHash)) return true;

  const isAcknowledged = status.reportedHash === hash;
  // Sending a config again while it applies, or after it crashed, yields a false APPLIED.
  if (isAcknowledged && status.reportedState !== 'failed') return false;
  if (attempt > status.offeredAttempt) return true;
  if (isAcknowledged || session.link.transport === 'websocket') return false;

  // Our reply to a poll may have been lost.
  if (!can(status, 'ReportsRemoteConfig') || session.wasPrompted) return false;
  const polls = ++session.unansweredPolls;
  return polls <= EAGER_REPEATS || Number.isInteger(Math.log2(polls));
}
