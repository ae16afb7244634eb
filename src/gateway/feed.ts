import type { Twins } from '../domain/build/twins.js';
import { distinct } from '../domain/collections.js';
import { versionsServedBy, type FleetPlan } from '../domain/offer/plan.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import { readBuilds, readTwins } from '../store/builds.js';
import { inSnapshot, type Database, type Db } from '../store/database.js';
import { EnrollmentTokens, type EnrollmentTokenRow } from '../store/entities/access.js';
import type { BuildRow } from '../store/entities/agents.js';
import { readPlans } from '../store/fleets.js';
import { changesBetween, readHead } from '../store/ledger.js';
import { readOrders, type Orders } from '../store/sessions.js';
import { readDeliverables, rederivedSince, type DeliverableVersion } from '../store/versions.js';
import type { Catalog } from './catalog.js';
import type { Session } from './session.js';
import type { Sessions } from './sessions.js';

const TIDY_EVERY_MS = 60_000;

interface Update {
  revision: number;
  /** The fleets that changed, or undefined for all. */
  fleets: string[] | undefined;
  plans: Map<string, FleetPlan>;
  tokens: EnrollmentTokenRow[] | undefined;
  sessions: Session[];
  orders: Orders[];
  versions: DeliverableVersion[];
  builds: BuildRow[];
  twins: Twins[] | undefined;
}

export interface FeedListener {
  tokensChanged(): void;
  /** Something that decides their offer has changed. */
  sessionsChanged(sessions: Iterable<Session>): void;
}

/**
 * Keeps the catalog and each session's orders at one revision. All of an update comes from one
 * snapshot and is applied in one go, so no agent is ever judged on half of a change.
 */
export class Feed {
  readonly pump: Pump;
  private revision: number | undefined;
  private readonly unread = new Set<Session>();
  private tidiedAt = performance.now();

  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly sessions: Sessions,
    private readonly listener: FeedListener,
    log: Logger,
  ) {
    this.pump = new Pump('read changes from Postgres', log, () => this.catchUp());
  }

  /** Resolves once a new session has its orders. */
  introduce(session: Session): Promise<void> {
    this.unread.add(session);
    return this.pump.run();
  }

  async reach(revision: number | undefined): Promise<void> {
    const isThere = revision !== undefined && revision === this.revision;
    if (!isThere) await this.pump.run();
    else if (this.isTidyingDue) this.pump.kick();
  }

  private get isTidyingDue(): boolean {
    return performance.now() - this.tidiedAt > TIDY_EVERY_MS;
  }

  private async catchUp(): Promise<void> {
    if (this.isTidyingDue) this.tidy();
    // Taken before the snapshot, which is then sure to hold their records.
    const newcomers = [...this.unread];
    const { revision } = await readHead(this.database.manager);
    if (revision === this.revision && newcomers.length === 0) return;

    this.apply(await inSnapshot(this.database, (db) => this.read(db, newcomers)));
    for (const session of newcomers) this.unread.delete(session);
  }

  private async read(db: Db, newcomers: Session[]): Promise<Update> {
    const { revision } = await readHead(db);
    const changed =
      this.revision === undefined ? undefined : await changesBetween(db, this.revision, revision);

    const { byId } = this.sessions;
    const named = changed ? changed.agents.map((id) => byId.get(id)) : [...byId.values()];
    const known = named.filter((session) => session?.orders !== undefined);
    const sessions = distinct([...newcomers, ...known]);
    const ids = sessions.map(({ id }) => id);
    const orders = await readOrders(db, ids);
    const plans = await readPlans(db, changed?.fleets);
    const tokens = changed?.tokens.length === 0 ? undefined : await db.find(EnrollmentTokens);
    const versions = await this.readVersions(db, { plans, orders, sessions });
    const buildIds = buildsOf(newcomers).filter((id) => !this.catalog.builds.of(id));
    const builds = await readBuilds(db, buildIds);
    // New twins, like new requirements, are announced as a change of the fleets.
    const twins = plans.size > 0 ? await readTwins(db) : undefined;
    const fleets = changed?.fleets;
    return { revision, fleets, plans, tokens, sessions, orders, versions, builds, twins };
  }

  private async readVersions(
    db: Db,
    { plans, orders, sessions }: Pick<Update, 'plans' | 'orders' | 'sessions'>,
  ): Promise<DeliverableVersion[]> {
    const held = this.catalog.versions;
    const needed = distinct([
      ...versionsServedBy(plans.values()),
      ...orders.flatMap(versionsOrderedBy),
      ...sessions.flatMap(versionsRememberedBy),
    ]);
    const outdated = plans.size > 0 ? await rederivedSince(db, held) : [];
    return readDeliverables(db, [...needed.filter((id) => !held.has(id)), ...outdated]);
  }

  private apply(update: Update): void {
    const { catalog } = this;
    const fleets = new Set(update.fleets ?? catalog.plans.keys());
    for (const name of fleets) catalog.plans.delete(name);
    for (const [name, plan] of update.plans) catalog.plans.set(name, plan);
    for (const version of update.versions) catalog.versions.set(version.id, version);
    for (const { id, components } of update.builds) catalog.builds.add(id, components);
    if (update.twins) catalog.builds.learn(update.twins);
    if (update.tokens) catalog.setTokens(update.tokens);
    this.revision = update.revision;

    const affected = new Set(this.handOut(update));
    for (const session of fleets.size > 0 ? this.sessions.byId.values() : []) {
      if (session.orders?.fleet && fleets.has(session.orders.fleet)) affected.add(session);
    }
    if (update.tokens) this.listener.tokensChanged();
    this.listener.sessionsChanged(affected);
  }

  private handOut({ sessions, orders }: Update): Session[] {
    const byId = new Map(orders.map((each) => [each.id, each]));
    for (const session of sessions) {
      session.orders = byId.get(session.id);
      if (session.orders?.session === session.status.session) continue;
      if (session.orders && !session.ended) session.link.loseUid(session.uid, 0n);
      this.sessions.forget(session);
    }
    return sessions;
  }

  private tidy(): void {
    const sessions = [...this.sessions.byId.values()];
    const inUse = distinct([
      ...versionsServedBy(this.catalog.plans.values()),
      ...sessions.flatMap(({ orders }) => (orders ? versionsOrderedBy(orders) : [])),
      ...sessions.flatMap(versionsRememberedBy),
    ]);
    // A merged offer has to outlast the wait for a Bridge's next poll.
    const offered = sessions.flatMap(({ resolution }) =>
      resolution?.kind === 'offer' ? resolution.content.hash : [],
    );
    this.catalog.keepOnly(new Set(inUse), new Set(buildsOf(sessions)), new Set(offered));
    this.tidiedAt = performance.now();
  }
}

function buildsOf(sessions: Session[]): string[] {
  return distinct(sessions.map(({ status }) => status.buildId));
}

function versionsOrderedBy({ claim, pinVersion }: Orders): (string | null)[] {
  return [claim?.version ?? null, pinVersion];
}

/** Any of these may be, or become, the last good version that it is sent back to. */
function versionsRememberedBy({ status }: Session): (string | null)[] {
  return [
    status.goodVersion,
    status.priorGoodVersion,
    status.runningVersion,
    status.offeredVersion,
  ];
}
