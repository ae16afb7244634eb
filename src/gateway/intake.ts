import { createHash } from 'node:crypto';
import { identityKey } from '../domain/access/enrollment.js';
import { can } from '../domain/agent/capabilities.js';
import { recordConfigReport, type ConfigReport } from '../domain/agent/config-progress.js';
import { attributesOf, kindOf, profileOf } from '../domain/agent/profile.js';
import type { AgentStatus } from '../domain/agent/status.js';
import { recordHealth } from '../domain/agent/trial.js';
import { recordNewVersion, suspectOf } from '../domain/agent/upgrade-trial.js';
import { sha256 } from '../domain/hash.js';
import type { AgentMessage, ConfigFile, Health, RemoteConfigStatus } from '../opamp/messages.js';
import { cleanError, healthReportOf, healthTreeOf } from './health-tree.js';
import type { Packer } from './packer.js';
import type { Session } from './session.js';

// Records the parts of a message on its session. A part that only repeats changes nothing.

/** Returns whether the agent now looks different to `resolve`. */
export function takeDescription(session: Session, message: AgentMessage, now: Date): boolean {
  const { status, profile: before } = session;
  const { token } = session.link;
  const { description } = message;
  const capabilitiesBefore = status.capabilities;
  // A poll may hold nothing but the uid, so 0 means unchanged.
  status.capabilities = message.capabilities || capabilitiesBefore;
  const { capabilities } = status;

  const circumstances = { capabilities, tokenType: token.agentType, previousKind: before.kind };
  const profile = description && profileOf(description, circumstances);
  if (description && profile && profile.fingerprint !== before.fingerprint) {
    const attributes = attributesOf(description);
    if (profile.hostName !== before.hostName) session.previousHost = before.hostName;
    const [had, has] = [before.serviceVersion, profile.serviceVersion];
    if (had !== null && has !== null && had !== has) recordNewVersion(status, now);
    session.profile = profile;
    session.note({
      profile,
      description: { attributes, identityKey: identityKey(token, attributes) },
    });
    return true;
  }
  const kind = kindOf(before, capabilities);
  if (kind !== before.kind) {
    session.profile = { ...before, kind };
    session.note({ profile: session.profile });
  }
  return capabilities !== capabilitiesBefore || kind !== before.kind;
}

export function takeHealth(session: Session, health: Health, now: Date): void {
  const { status } = session;
  const tree = healthTreeOf(health);
  recordHealth(
    status,
    healthReportOf(tree, health.startTime),
    now,
    suspectOf(status, session.orders),
  );

  // The status row holds all of a report that has no components.
  const hash = Object.keys(tree.components).length > 0 ? sha256(JSON.stringify(tree)) : null;
  if (hash !== null && hash !== status.healthHash) {
    const origin = { agentId: session.id, session: status.session, reportedAt: now };
    session.note({ health: { ...origin, kind: 'health', hash, content: tree } });
  }
  status.healthHash = hash;
}

/** `reported` is undefined for an agent that has said that it has no remote config. */
export function takeConfigStatus(
  session: Session,
  reported: RemoteConfigStatus | undefined,
  now: Date,
): void {
  const { status, resolution } = session;
  const report: ConfigReport = {
    hash: reported?.hash.length ? reported.hash.toString('hex', 0, 64) : null,
    state: reported?.status ?? 'unset',
    error: reported?.status === 'failed' ? cleanError(reported.error) : '',
  };
  recordConfigReport(status, report, resolution?.kind === 'offer' ? resolution : undefined, now);
}

export function takeEffectiveConfig(
  session: Session,
  files: ConfigFile[],
  packer: Packer,
  now: Date,
): void {
  const { status, profile } = session;
  // Until it has described itself it may be a Bridge. It reports this again with its description.
  if (!profile.described) return;
  const sorted = files.toSorted((left, right) => (left.key < right.key ? -1 : 1));
  const kept = sorted.map(({ key, body }) => ({
    key,
    body: profile.kind === 'bridge' ? null : body,
  }));
  const hasher = createHash('sha256');
  for (const { key, body } of kept) {
    hasher.update(JSON.stringify([key, body?.length])).update(body ?? '');
  }
  const hash = hasher.digest('hex');
  if (hash === status.effectiveHash && !session.lacksDocument) return;

  const isOwn = runsOwnConfig(status);
  status.effectiveHash = hash;
  session.lacksDocument = false;
  const effective = {
    agentId: session.id,
    session: status.session,
    reportedAt: now,
    agentType: profile.type,
    hash,
    files: kept.map(({ key, body }) => ({
      key,
      body: body && packer.pack(`${status.offeredHash}/${key}`, body),
    })),
  };
  session.note(isOwn ? { effective, own: effective } : { effective });
}

/** An offer is often sent before the agent has reported the config that it started on. */
function runsOwnConfig(status: AgentStatus): boolean {
  if (status.offeredHash === null) return true;
  const isFirstReport = status.effectiveHash === null;
  return isFirstReport && status.reportedHash === null && can(status, 'ReportsRemoteConfig');
}
