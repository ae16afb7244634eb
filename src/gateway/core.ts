import { ulid } from 'ulid';
import { toMillis } from '../domain/duration.js';
import { Inspector } from '../offload/inspector.js';
import type { RoleContext } from '../server/role.js';
import { configLimitsOf } from '../server/settings.js';
import { connectTemporal } from '../server/temporal.js';
import { Builds } from './builds.js';
import { Catalog } from './catalog.js';
import { Claims } from './claims.js';
import { Clock } from './clock.js';
import { Conversation } from './conversation.js';
import { Delivery } from './delivery.js';
import { Documents } from './documents.js';
import { Feed } from './feed.js';
import { Gatekeeper } from './gatekeeper.js';
import { Lease } from './lease.js';
import { gatewayMetrics } from './metrics.js';
import { Offers } from './offers.js';
import { Progress } from './progress.js';
import type { Session } from './session.js';
import { Sessions } from './sessions.js';
import { Switchboard } from './switchboard.js';
import type { TransportContext } from './transport.js';
import { WriteBehind, type Written } from './write-behind.js';

/** All of a gateway but its sockets. */
export interface Core extends TransportContext {
  catalog: Catalog;
  clock: Clock;
  feed: Feed;
  /** Writes what is left, and gives up the lease. */
  stop(): Promise<void>;
}

export function assembleCore(context: RoleContext, tokensChanged: () => void): Core {
  const { settings, database, log, probes } = context;
  const gatewayId = ulid();
  const maxMessageBytes = settings.limits.opampMessage;
  const metrics = gatewayMetrics(probes.metrics);
  const temporal = connectTemporal(settings);
  // An effective config merges several files, so only the message limits its size.
  const inspector = new Inspector({ ...configLimitsOf(settings), maxBytes: maxMessageBytes });

  const clock = new Clock();
  const catalog = new Catalog();
  const builds = new Builds(catalog.builds);
  const documents = new Documents(database, inspector, log);
  const writeBehind = new WriteBehind(database, log, afterWrite);
  const progress = new Progress(temporal, () => writeBehind.backlog, log);
  const sessions = new Sessions(clock, writeBehind);
  const claims = new Claims(gatewayId, database, writeBehind, log);
  const feed = new Feed(database, catalog, sessions, { tokensChanged, sessionsChanged }, log);
  const lease = new Lease({
    gatewayId,
    durationMs: toMillis(settings.gateway.lease),
    database,
    clock,
    log,
    writeReports: () => writeBehind.pump.run(),
    readChanges: (revision) => feed.reach(revision),
    onRegained() {
      metrics.leaseLapses.inc();
      log.warn('The lease had lapsed, and is held again.');
      sessionsChanged(sessions.byId.values());
    },
  });
  const holdsLease = (): boolean => lease.isHeld;
  const offers = new Offers(catalog, inspector, log, pushToBridges);
  const delivery = new Delivery({ catalog, offers, clock, metrics, maxMessageBytes, holdsLease });
  const conversation = new Conversation({
    catalog,
    clock,
    builds,
    delivery,
    packer: documents.packer,
    sessions,
    writeBehind,
  });
  const parts = { settings, log, metrics, catalog, clock, sessions, feed, lease, conversation };

  function sessionsChanged(changed: Iterable<Session>): void {
    conversation.pushAll(changed);
  }

  function pushToBridges(): void {
    sessionsChanged([...sessions.byId.values()].filter(({ profile }) => profile.kind === 'bridge'));
  }

  function afterWrite(batch: Written[]): void {
    for (const { session, report } of batch) {
      builds.remember(session, report.status.componentsHash, report.status.buildId);
      const spread = session.orders?.admittedBy ? 'inWaves' : 'atOnce';
      // Only now, so that the description that permits storing it is there first.
      if (report.effective) documents.add(report.effective, report.own, spread);
      progress.noteNewsOf(session, report.status);
    }
  }

  async function stop(): Promise<void> {
    await claims.pump.stop();
    await Promise.allSettled([writeBehind.pump.run().then(() => documents.finish())]);
    await Promise.allSettled([lease.release(), progress.pump.run()]);
    await Promise.all([feed, writeBehind, documents, progress].map(({ pump }) => pump.stop()));
    await Promise.all([inspector.close(), temporal.connection.close()]);
  }

  metrics.gauge('sessions', 'Agents that this gateway holds.', () => sessions.byId.size);
  metrics.gauge('unwritten_reports', 'Agents whose news is not stored.', () => writeBehind.backlog);
  metrics.gauge('unwritten_documents', 'Effective configs not stored.', () => documents.backlog);
  metrics.gauge('lease_held', 'Whether it may make offers.', () => Number(lease.isHeld));

  return {
    ...parts,
    gatekeeper: new Gatekeeper(parts),
    switchboard: new Switchboard({ ...parts, claims, documents, writeBehind }),
    stop,
  };
}
