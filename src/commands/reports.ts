import { In } from 'typeorm';
import type { Profile } from '../domain/agent/profile.js';
import type { Attributes } from '../domain/agent/types.js';
import { groupBy } from '../domain/collections.js';
import { configFailureNotice } from '../domain/notification/notices.js';
import { readAgentName } from '../store/agents.js';
import { Agents, Builds, type BuildRow, type StatusRow } from '../store/entities/agents.js';
import { claimEventKeys } from '../store/ledger.js';
import { lockMembership } from '../store/locks.js';
import { readInstallers } from '../store/package-orders.js';
import { liftGatePins } from '../store/pins.js';
import { lockCurrentSessions, PROFILE_PROPERTIES, purgeBodies } from '../store/sessions.js';
import { writeDocuments, writeStatuses, type ReportedDocument } from '../store/sessions.js';
import { insertAll, updateAll } from '../store/batches.js';
import { readVersionName } from '../store/versions.js';
import { joinByRule } from './membership.js';
import { announceTwins } from './rederive.js';
import { reroute } from './routing.js';
import type { Tx } from './transaction.js';

/** What an agent has said since the last write, apart from its status. */
export interface News {
  profile?: Profile;
  description?: { attributes: Attributes; identityKey: string | null };
  health?: ReportedDocument;
  build?: BuildRow;
  failure?: { fleet: string; version: string; error: string };
  /** The default that the gate had pinned it away from, and that its build now fits. */
  fitsDefault?: string;
}

export interface Report extends News {
  status: StatusRow;
}

/** Writes a gateway's batch. Whatever comes from a session that has been replaced is dropped. */
export async function recordReports(tx: Tx, reports: Report[]): Promise<void> {
  await recordProfiles(
    tx,
    reports.filter((report) => report.profile),
  );
  const statuses = reports.map((report) => report.status);
  const healthTrees = reports.flatMap((report) => report.health ?? []);
  const builds = reports.flatMap((report) => report.build ?? []);
  // Pins and documents first: they lock the agents, which come before their statuses.
  await liftOutgrownPins(tx, reports);
  await writeDocuments(tx.db, healthTrees);
  await writeStatuses(tx.db, statuses);
  await recordBuilds(tx, [...new Map(builds.map((build) => [build.id, build])).values()]);
  await raiseFailures(tx, reports);
}

async function liftOutgrownPins(tx: Tx, reports: Report[]): Promise<void> {
  const fits = reports.flatMap(({ status, fitsDefault }) =>
    fitsDefault ? { id: status.agentId, version: fitsDefault } : [],
  );
  const lifted = await liftGatePins(tx.db, fits);
  for (const [version, group] of groupBy(lifted, (agent) => agent.version)) {
    const agents = group.map(({ id }) => id);
    const fleets = group.map(({ fleet }) => fleet);
    tx.touch('agents', agents);
    tx.audit(
      'agent.unpin',
      { subject: `version/${version}`, fleets, agents },
      { after: { version } },
    );
  }
}

async function recordBuilds(tx: Tx, builds: BuildRow[]): Promise<void> {
  const telling = builds.filter(({ twins }) => twins?.length).map(({ id }) => id);
  const hasNewTwins =
    telling.length > 0 && (await tx.db.countBy(Builds, { id: In(telling) })) < telling.length;
  await insertAll(tx.db, Builds, builds, 'keep');
  if (hasNewTwins) await announceTwins(tx);
}

async function recordProfiles(tx: Tx, reports: Report[]): Promise<void> {
  if (reports.length === 0) return;
  await lockMembership(tx.db, 'shared');
  const statuses = reports.map((report) => report.status);
  const current = await lockCurrentSessions(tx.db, statuses);
  const changes = reports.flatMap(({ status: { agentId: id }, profile, description }) =>
    profile && current.has(id) ? { id, profile, description } : [],
  );

  const profiles = changes.map(({ id, profile }) => ({ id, ...profile }));
  const descriptions = changes.flatMap(({ id, description }) =>
    description ? { id, ...description } : [],
  );
  await updateAll(tx.db, Agents, profiles, { where: ['id'], set: [...PROFILE_PROPERTIES] });
  await updateAll(tx.db, Agents, descriptions, {
    where: ['id'],
    set: ['attributes', 'identityKey'],
  });

  const bridges = profiles.filter(({ kind }) => kind === 'bridge').map(({ id }) => id);
  await purgeBodies(tx.db, bridges);
  // A change of type changes which rollout applies to it, and one of version which package does.
  tx.touch('agents', [...current, ...(await readInstallers(tx.db, [...current]))]);
  await reroute(tx, { ids: [...current] });
  await joinByRule(tx, [...current]);
}

/** `config.failed` is raised once for each fleet and version, however many agents fail. */
async function raiseFailures(tx: Tx, reports: Report[]): Promise<void> {
  const failures = new Map<string, NonNullable<News['failure']> & { agent: string }>();
  for (const { failure, status } of reports) {
    if (!failure) continue;
    const key = `config.failed/${failure.fleet}/${failure.version}`;
    if (!failures.has(key)) failures.set(key, { ...failure, agent: status.agentId });
  }
  if (failures.size === 0) return;

  const fresh = await claimEventKeys(tx.db, [...failures.keys()]);
  for (const [key, { fleet, version, agent: id, error }] of failures) {
    if (!fresh.has(key)) continue;
    const scope = { subject: `version/${version}`, fleets: [fleet], agents: [id] };
    // Without the error, which can quote a secret that the audit log could then never lose.
    tx.audit('config.failed', scope, { after: { version } });
    const config = await readVersionName(tx.db, version);
    const agent = { id, name: await readAgentName(tx.db, id) };
    tx.raise(configFailureNotice({ fleet, version, config, agent, error }));
  }
}
