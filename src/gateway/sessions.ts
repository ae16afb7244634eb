import { recordLeaving } from '../domain/agent/trial.js';
import type { Clock } from './clock.js';
import type { Link } from './link.js';
import type { Session } from './session.js';
import type { WriteBehind } from './write-behind.js';

/** The agents that this gateway holds. */
export class Sessions {
  readonly byUid = new Map<string, Session>();
  readonly byId = new Map<string, Session>();

  constructor(
    private readonly clock: Clock,
    private readonly writeBehind: WriteBehind,
  ) {}

  add(session: Session): void {
    for (const stale of [this.byUid.get(session.uid), this.byId.get(session.id)]) {
      if (stale) this.forget(stale);
    }
    this.byUid.set(session.uid, session);
    this.byId.set(session.id, session);
    session.link.sessions.add(session);
  }

  /** Moves a session to the link on which its agent now speaks. */
  move(session: Session, link: Link, sequence: bigint): void {
    const old = session.link;
    if (session.owesFullState) {
      session.status.sequence = null;
      session.askedForFullState = false;
    }
    old.sessions.delete(session);
    link.sessions.add(session);
    link.displaced?.delete(session.uid);
    session.link = link;
    session.isArriving = true;
    if (old.transport === 'http' && link.transport === 'http') return;

    old.loseUid(session.uid, sequence);
    session.forgetSent();
    session.status.transport = link.transport;
    // Nobody knows for how long the old socket had been dead.
    session.status.seenAt = this.clock.now();
    this.writeBehind.mark(session);
  }

  /** The agent has gone offline. */
  end(session: Session, saidGoodbye: boolean): void {
    if (session.ended) return;
    recordLeaving(session.status, saidGoodbye, this.clock.now());
    this.writeBehind.mark(session);
    this.forget(session);
  }

  /** Lets go without a write: the record is gone, or another gateway holds it now. */
  forget(session: Session): void {
    if (session.ended) return;
    session.ended = true;
    clearTimeout(session.soakTimer);
    session.link.sessions.delete(session);
    this.byUid.delete(session.uid);
    this.byId.delete(session.id);
  }
}
