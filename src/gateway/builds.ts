import { digestOf } from '../domain/hash.js';
import { storableJson } from '../domain/text.js';
import type { AvailableComponents } from '../opamp/messages.js';
import type { Session } from './session.js';

const MAX_REQUESTS = 3;
const MAX_REMEMBERED = 10_000;

/** Learns which build stands behind a components hash, so that few agents send their whole list. */
export class Builds {
  /** By token too: agents choose their hashes, and must not speak for another token's builds. */
  private readonly known = new Map<string, string>();

  record(session: Session, { hash, components }: AvailableComponents): void {
    const { status } = session;
    const componentsHash = hash.toString('hex', 0, 64);
    if (componentsHash !== status.componentsHash) {
      status.componentsHash = componentsHash;
      status.buildId = null;
      session.componentRequests = 0;
    }
    if (!components) return;

    session.componentRequests = MAX_REQUESTS;
    // A host without module information reports empty maps, which means unknown, not nothing.
    if (Object.values(components).every((types) => Object.keys(types).length === 0)) return;
    const stored = storableJson(components);
    const id = digestOf(stored);
    if (id !== status.buildId) session.note({ build: { id, components: stored } });
    status.buildId = id;
  }

  /** Called once the session's build is stored, since others will then refer to it. */
  remember(session: Session, componentsHash: string | null, buildId: string | null): void {
    if (!componentsHash || buildId === null) return;
    if (this.known.size >= MAX_REMEMBERED) this.known.clear();
    this.known.set(`${session.link.token.id}/${componentsHash}`, buildId);
  }

  /** Fills in a build that we know. Returns whether the agent has to be asked for its list. */
  needsList(session: Session): boolean {
    const { status } = session;
    if (status.componentsHash === null || status.buildId !== null) return false;
    status.buildId = this.known.get(`${session.link.token.id}/${status.componentsHash}`) ?? null;
    return status.buildId === null && session.componentRequests++ < MAX_REQUESTS;
  }
}
