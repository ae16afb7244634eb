import { setTimeout as delay } from 'node:timers/promises';
import type { Claim, ClaimResult, Grant } from '../commands/sessions.js';
import { bindingRefusal } from '../domain/access/enrollment.js';
import { hostNameOf } from '../domain/agent/profile.js';
import { follows, isClone, isOpening } from '../domain/agent/sequence.js';
import { encodeServerMessage } from '../opamp/codec.js';
import type { AgentMessage, ServerMessage } from '../opamp/messages.js';
import { AgentFlag, ServerFlag } from '../opamp/protocol.js';
import { newUid, uidToText } from '../opamp/uid.js';
import type { Settings } from '../server/settings.js';
import { LookupError, type Claims } from './claims.js';
import type { Clock } from './clock.js';
import type { Conversation } from './conversation.js';
import { CAPABILITIES } from './delivery.js';
import type { Documents } from './documents.js';
import type { Feed } from './feed.js';
import { MAX_DESCRIPTION_REQUESTS } from './full-state.js';
import type { Lease } from './lease.js';
import type { Link } from './link.js';
import { Session } from './session.js';
import type { Sessions } from './sessions.js';
import { Tally } from './tally.js';
import type { WriteBehind } from './write-behind.js';

/** Longer than another gateway takes to write what it last heard from the agent. */
const OTHER_GATEWAY_MS = 300;
const ASK_AGAIN_AFTER_MS = 60_000;

interface SwitchboardOptions {
  settings: Settings;
  sessions: Sessions;
  claims: Claims;
  feed: Feed;
  lease: Lease;
  documents: Documents;
  writeBehind: WriteBehind;
  conversation: Conversation;
  clock: Clock;
}

interface Call {
  link: Link;
  message: AgentMessage;
  uid: string;
  /** The uid that this message's reply has to hand to the agent. */
  newInstanceUid?: Buffer;
}

/** Finds the session that a message belongs to: this link's, one to take over, or a new one. */
export class Switchboard {
  /** The messages of one uid are handled in order, also while one waits for Postgres. */
  private readonly lines = new Map<string, Promise<void>>();
  /** Of uids that have no record yet, and so no session to count on. */
  private readonly descriptionRequests = new Tally(ASK_AGAIN_AFTER_MS);

  constructor(private readonly options: SwitchboardOptions) {}

  /** Answers at once where it can. A promise rejects with `LookupError` while Postgres is out. */
  receive(link: Link, message: AgentMessage, presented: string): Promise<void> | undefined {
    const former = link.replaced?.get(presented);
    if (former !== undefined && !this.lines.has(former)) link.releaseUid(former, presented);

    const given = link.reassigned?.get(presented);
    const uid = given ?? presented;
    const session = this.options.sessions.byUid.get(uid);
    const wantsUid = given === undefined && (message.flags & AgentFlag.RequestInstanceUid) !== 0;
    if (session?.link === link && !wantsUid && !this.lines.has(uid)) {
      this.options.conversation.answer(session, message);
      return undefined;
    }
    return this.inLine(uid, () => {
      // A message ahead of this one may have earned it a new uid.
      const latest = link.reassigned?.get(presented) ?? uid;
      const call = { link, message, uid: latest };
      if (latest !== uid) return this.inLine(latest, () => this.connect(call));
      return wantsUid ? this.reassign(call) : this.connect(call);
    });
  }

  private inLine(uid: string, work: () => Promise<void>): Promise<void> {
    const done = (this.lines.get(uid) ?? Promise.resolve()).then(work);
    const leave = (): void => {
      if (this.lines.get(uid) === line) this.lines.delete(uid);
    };
    const line = done.then(leave, leave);
    this.lines.set(uid, line);
    return done;
  }

  private async connect(call: Call): Promise<void> {
    const { sessions, conversation, lease, clock } = this.options;
    const { link, message, uid } = call;
    const session = sessions.byUid.get(uid);
    if (session?.link === link) return conversation.answer(session, message);
    if (isEcho(call, session)) return reply(call, {});
    if (!session) return this.claim(call);

    const refusal = bindingRefusal(session.link.token, link.token, clock.now());
    if (refusal) return reply(call, { error: { type: 'bad_request', message: refusal } });
    if (session.link.token.id !== link.token.id) {
      sessions.end(session, false);
      return this.claim(call);
    }
    if (isRival(call, session)) return this.reassign(call);

    sessions.move(session, link, message.sequenceNum);
    // After a gap, it may have been with another gateway in the meantime.
    const isOurs = follows(session.status.sequence, message.sequenceNum) || !lease.reachesDatabase;
    return isOurs ? conversation.answer(session, message) : this.claim(call, session);
  }

  private async claim(call: Call, held?: Session): Promise<void> {
    const { link } = call;
    if (!held && this.refusesOneMore(call, link.sessions.size + link.claiming)) return;
    link.claiming += 1;
    const result = await this.submit(call, held).finally(() => (link.claiming -= 1));
    switch (result.kind) {
      case 'granted':
        return this.open(call, result);
      case 'refused':
        if (held) this.options.sessions.forget(held);
        return reply(call, { error: { type: 'bad_request', message: result.message } });
      case 'clone':
        if (held) this.options.sessions.forget(held);
        return this.reassign(call);
      case 'describe': {
        const isFutile = this.descriptionRequests.add(call.uid) > MAX_DESCRIPTION_REQUESTS;
        return isFutile ? reply(call, {}) : askForDescription(call);
      }
      case 'held':
      case 'wait':
        if (!held || held.ended) return this.claim(call);
        return this.options.conversation.answer(held, call.message);
    }
  }

  private refusesOneMore(call: Call, carried: number): boolean {
    const limit = this.options.settings.limits.agentsPerSocket;
    if (carried < limit) return false;
    const cause = `This socket carries its limit of ${limit} agents.`;
    const message = `${cause} Open another, or raise limits.agentsPerSocket.`;
    reply(call, { error: { type: 'bad_request', message } });
    return true;
  }

  private async submit({ link, message, uid }: Call, held?: Session): Promise<ClaimResult> {
    const { claims, lease } = this.options;
    if (!lease.reachesDatabase) throw new LookupError('The gateway cannot reach Postgres.');
    const claim: Claim = {
      uid,
      token: link.token,
      transport: link.transport,
      sequence: message.sequenceNum,
      capabilities: message.capabilities,
      description: message.description,
      heldSession: held?.status.session,
      displaced: link.displaced?.has(uid) ?? false,
      hasWaited: false,
    };
    const result = await claims.submit(claim);
    if (result.kind !== 'wait') return result;
    await delay(OTHER_GATEWAY_MS);
    return claims.submit({ ...claim, hasWaited: true });
  }

  private async open(call: Call, grant: Grant): Promise<void> {
    const { sessions, feed, documents, conversation, writeBehind } = this.options;
    const { link, message, uid } = call;
    const session = new Session(uid, link, message.instanceUid, grant);
    session.lacksDocument &&= !documents.isPending(session.id, session.status.effectiveHash);
    if (link.transport === 'http' && follows(session.status.sequence, message.sequenceNum)) {
      // A poller has no connection: what another gateway sent it counts as sent.
      session.sentHash = session.status.offeredHash ?? undefined;
    }
    link.displaced?.delete(uid);
    sessions.add(session);
    // If this fails, the feed tries again by itself, and the offer follows then.
    await feed.introduce(session).catch(() => undefined);
    if (session.ended) return askForDescription(call);
    conversation.answer(session, message, call.newInstanceUid);
    // Its next poll may follow at once and reach another gateway, which must then see no gap.
    if (link.transport === 'http') await writeBehind.pump.run().catch(() => undefined);
  }

  /** A message without a description makes no record: it may be the last from a dead socket. */
  private async reassign({ link, message, uid }: Call): Promise<void> {
    const carried = Math.max(link.sessions.size, link.replaced?.size ?? 0);
    if (this.refusesOneMore({ link, message, uid }, carried)) return;
    const newInstanceUid = newUid();
    const given = uidToText(newInstanceUid) as string;
    const call = { link, message, uid: given, newInstanceUid };
    link.replaceUid(uid, given);
    if (!message.description) return askForDescription(call);
    return this.inLine(given, () => this.claim(call));
  }
}

/** A late word from a socket that its agent has already left for a newer one. */
function isEcho({ link, message, uid }: Call, session: Session | undefined): boolean {
  const displacement = link.displaced?.get(uid);
  if (!displacement) return false;
  if (message.disconnect) return true;
  const isEarlier = session !== undefined && message.sequenceNum < displacement.takenAt;
  return isEarlier && !displacement.isDrained;
}

/** Whether the caller is another machine with the same uid, such as a cloned VM. */
function isRival({ link, message, uid }: Call, session: Session): boolean {
  const { profile, status } = session;
  const takenAt = link.displaced?.get(uid)?.takenAt;
  // A proxy may move an agent to another socket and back, and its sequence then runs on unbroken.
  if (takenAt !== undefined) {
    return isOpening(takenAt) || !follows(status.sequence, message.sequenceNum);
  }
  const hostName = message.description ? hostNameOf(message.description) : null;
  if (session.link.transport === 'websocket') {
    const holder = { hostName: profile.hostName, sequence: status.sequence };
    return isClone(holder, { hostName, sequence: message.sequenceNum });
  }
  // Polls show no overlap. Two pollers give themselves away when the host's name comes back.
  const isBack = hostName !== null && hostName === session.previousHost;
  return isBack && (session.brokeSequence || !follows(status.sequence, message.sequenceNum));
}

function askForDescription(call: Call): void {
  const { newInstanceUid } = call;
  reply(call, { capabilities: CAPABILITIES, flags: ServerFlag.ReportFullState, newInstanceUid });
}

function reply({ link, message }: Call, content: Omit<ServerMessage, 'instanceUid'>): void {
  link.send(encodeServerMessage({ instanceUid: message.instanceUid, ...content }));
}
