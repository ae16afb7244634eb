import { can } from '../domain/agent/capabilities.js';
import { describesBuild, listComponents } from '../domain/build/components.js';
import type { Inventories } from '../domain/build/inventory.js';
import { twinsIn } from '../domain/build/twins.js';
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

  constructor(private readonly inventories: Inventories) {}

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
    session.awaitsBuildUntil = 0;
    if (!describesBuild(components)) return;
    const stored = storableJson(components);
    const id = digestOf(stored);
    this.inventories.add(id, stored);
    if (id !== status.buildId) {
      session.note({ build: { id, components: stored, twins: twinsIn(listComponents(stored)) } });
    }
    status.buildId = id;
  }

  /** It has started over and named no build. The binary behind it may be another one by now. */
  forgetUnreported({ status }: Session): void {
    if (can(status, 'ReportsAvailableComponents')) return;
    status.componentsHash = null;
    status.buildId = null;
  }

  /** Called once the session's build is stored, since others will then refer to it. */
  remember(session: Session, componentsHash: string | null, buildId: string | null): void {
    if (!componentsHash || buildId === null) return;
    if (this.known.size >= MAX_REMEMBERED) this.known.clear();
    this.known.set(`${session.link.token.id}/${componentsHash}`, buildId);
  }

  /** Fills in the build behind its hash, if that is one that we know. */
  recall({ status, link }: Session): void {
    if (status.componentsHash === null || status.buildId !== null) return;
    const id = this.known.get(`${link.token.id}/${status.componentsHash}`) ?? null;
    if (this.inventories.of(id)) status.buildId = id;
  }

  /** Whether the agent has to be asked for its list. */
  needsList(session: Session): boolean {
    const { componentsHash, buildId } = session.status;
    return (
      componentsHash !== null && buildId === null && session.componentRequests++ < MAX_REQUESTS
    );
  }
}
