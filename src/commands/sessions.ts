import { bindingRefusal, identityKey, type EnrollmentToken } from '../domain/access/enrollment.js';
import { attributesOf, hostNameOf, profileOf } from '../domain/agent/profile.js';
import { undescribedProfile, type Description, type Profile } from '../domain/agent/profile.js';
import { recordConfigReport } from '../domain/agent/config-progress.js';
import { follows, isAhead, isClone } from '../domain/agent/sequence.js';
import { initialStatus, type Presence } from '../domain/agent/status.js';
import { recordReturn } from '../domain/agent/trial.js';
import { distinct, groupBy } from '../domain/collections.js';
import { EnrollmentTokens } from '../store/entities/access.js';
import { Agents, Statuses, type AgentRow, type StatusRow } from '../store/entities/agents.js';
import { lockMembership } from '../store/locks.js';
import { lockSessions, type StoredSession } from '../store/sessions.js';
import { insertAll, updateAll } from '../store/batches.js';
import { nextNumber } from '../store/sql.js';
import { tokenScope } from './enrollment-tokens.js';
import { joinByRule } from './membership.js';
import type { Tx } from './transaction.js';

/** A gateway's request to speak for the agent behind a uid. */
export interface Claim {
  uid: string;
  token: EnrollmentToken;
  transport: Presence['transport'];
  sequence: bigint;
  capabilities: number;
  description: Description | undefined;
  /** The session that this gateway believes it still holds. */
  heldSession: number | undefined;
  /** Its connection lost this uid to another, and yet it speaks again. */
  displaced: boolean;
  /** It has already waited once for another gateway's last writes. */
  hasWaited: boolean;
}

export interface Grant {
  kind: 'granted';
  profile: Profile;
  status: StatusRow;
  storedEffectiveHash: string | null;
}

export type ClaimResult =
  | Grant
  | { kind: 'refused'; message: string }
  /** `held`: nobody took it. `wait`: ask again shortly. `describe`: its identity is needed first. */
  | { kind: 'held' | 'clone' | 'wait' | 'describe' };

/** Gives each claim its agent's record, new or stored, under a session that fences off the last. */
export async function claimSessions(
  tx: Tx,
  gatewayId: string,
  claims: Claim[],
): Promise<ClaimResult[]> {
  await lockMembership(tx.db, 'shared');
  const uids = claims.map(({ uid }) => uid);
  const stored = await lockSessions(tx.db, uids, distinct(claims.map(identityOf)));
  const tokens = stored.length > 0 ? await tx.db.find(EnrollmentTokens) : [];
  const holder = { gatewayId, session: await nextNumber(tx.db, 'sessions') };

  const batch = new ClaimBatch(tx, holder, stored, tokens);
  const results = claims.map((claim) => batch.decide(claim));
  await batch.write();
  return results;
}

function identityOf({ token, description }: Claim): string | null {
  if (!description || token.identity.length === 0) return null;
  return identityKey(token, attributesOf(description));
}

type Binding = Pick<AgentRow, 'id' | 'instanceUid' | 'tokenId' | 'fingerprint'>;

class ClaimBatch {
  private readonly byUid: Map<string, StoredSession>;
  private readonly byIdentity: Map<string | null, StoredSession[]>;
  private readonly ids: Set<string>;
  private readonly taken = new Set<string>();
  private readonly enrolled: AgentRow[] = [];
  private readonly rebound: Binding[] = [];
  private readonly statuses: StatusRow[] = [];
  private readonly displaced: string[] = [];

  constructor(
    private readonly tx: Tx,
    private readonly holder: Pick<StatusRow, 'gatewayId' | 'session'>,
    stored: StoredSession[],
    private readonly tokens: EnrollmentToken[],
  ) {
    this.byUid = new Map(stored.map((record) => [record.agent.instanceUid, record]));
    this.byIdentity = groupBy(stored, (record) => record.agent.identityKey);
    this.ids = new Set(stored.map((record) => record.agent.id));
  }

  decide(claim: Claim): ClaimResult {
    const record = this.byUid.get(claim.uid);
    if (record && !this.taken.has(record.agent.id)) return this.reconnect(claim, record);
    if (!claim.description && claim.token.identity.length > 0) return { kind: 'describe' };

    const predecessor = this.predecessorOf(claim);
    if (predecessor) return this.takeOver(claim, predecessor);
    // The uid is still the id of a record that a newer uid has inherited.
    return record || this.ids.has(claim.uid) ? { kind: 'clone' } : this.enroll(claim);
  }

  async write(): Promise<void> {
    const { tx } = this;
    await insertAll(tx.db, Agents, this.enrolled);
    await updateAll(tx.db, Agents, this.rebound, {
      where: ['id'],
      set: ['instanceUid', 'tokenId', 'fingerprint'],
    });
    await insertAll(tx.db, Statuses, this.statuses, 'replace');
    tx.touch('agents', this.displaced);
    this.auditByToken('agent.enroll', this.enrolled);
    this.auditByToken('agent.rebind', this.rebound);
    const enrolledIds = this.enrolled.map(({ id }) => id);
    await joinByRule(tx, enrolledIds);
  }

  private reconnect(claim: Claim, record: StoredSession): ClaimResult {
    const { agent, status, online } = record;
    const message = this.refusalOf(claim, record);
    if (message) return { kind: 'refused', message };
    if (status.session === claim.heldSession) {
      this.taken.add(agent.id);
      return { kind: 'held' };
    }
    if (online && !follows(status.sequence, claim.sequence) && !claim.hasWaited) {
      return { kind: 'wait' };
    }
    const newcomer = {
      hostName: claim.description ? hostNameOf(claim.description) : null,
      sequence: claim.sequence,
    };
    const isRival = status.transport === 'websocket' && isClone({ ...agent, ...status }, newcomer);
    // A proxy may move an agent away and back. Of two clones that take turns, one falls behind.
    const isBehind = claim.displaced && !isAhead(status.sequence, claim.sequence);
    if (online && (isBehind || isRival)) return { kind: 'clone' };
    return this.takeOver(claim, record);
  }

  private predecessorOf(claim: Claim): StoredSession | undefined {
    const key = identityOf(claim);
    const alike = key === null ? undefined : this.byIdentity.get(key);
    return alike?.find(
      (record) =>
        !record.online && !this.taken.has(record.agent.id) && !this.refusalOf(claim, record),
    );
  }

  private refusalOf({ token }: Claim, { agent }: StoredSession): string | undefined {
    const bound = this.tokens.find(({ id }) => id === agent.tokenId);
    return bound && bindingRefusal(bound, token, this.tx.now);
  }

  private takeOver(claim: Claim, record: StoredSession): Grant {
    const { agent, status, online, storedEffectiveHash } = record;
    const { id, instanceUid, tokenId, identityKey: _identityKey, ...profile } = agent;
    this.taken.add(id);
    // Its last gateway must let go, or would go on answering it while no write of its own counts.
    if (status.connected) this.displaced.push(id);

    if (!online) recordReturn(status, this.tx.now);
    // Only a poller that moves between gateways is known to have been there all along.
    else if (claim.transport === 'websocket') status.seenAt = this.tx.now;

    if (instanceUid !== claim.uid || tokenId !== claim.token.id) {
      // Forgetting these makes it report anew, under its new uid or token.
      status.sequence = null;
      profile.fingerprint = null;
      this.rebound.push({ id, instanceUid: claim.uid, tokenId: claim.token.id, fingerprint: null });
    }
    if (instanceUid !== claim.uid) {
      recordConfigReport(status, { hash: null, state: 'unset', error: '' }, undefined, this.tx.now);
    }
    Object.assign(status, this.holder, { transport: claim.transport });
    this.statuses.push(status);
    return { kind: 'granted', profile, status, storedEffectiveHash };
  }

  private enroll(claim: Claim): Grant {
    const { uid, token, description, capabilities } = claim;
    const tokenType = token.agentType;
    const profile = description
      ? profileOf(description, { capabilities, tokenType, previousKind: 'unknown' })
      : undescribedProfile(tokenType);
    this.enrolled.push({
      ...profile,
      id: uid,
      instanceUid: uid,
      tokenId: token.id,
      identityKey: identityOf(claim),
      givenName: null,
      attributes: description ? attributesOf(description) : {},
      labels: token.labels,
      tags: {},
      fleet: null,
      explicit: false,
      excluded: [],
      tenure: 0,
      priorVersion: null,
      claim: null,
      pin: null,
      pinVersion: null,
      pinUntil: null,
      variants: [],
      retryAttempt: 0,
      restartAttempt: 0,
      restartRequestedAt: null,
      createdAt: this.tx.now,
    });
    const status = Object.assign(initialStatus(claim.transport, this.tx.now), this.holder, {
      agentId: uid,
      capabilities,
    });
    this.statuses.push(status);
    return { kind: 'granted', profile, status, storedEffectiveHash: null };
  }

  private auditByToken(action: string, agents: Binding[]): void {
    for (const [tokenId, group] of groupBy(agents, (agent) => agent.tokenId)) {
      this.tx.audit(action, { ...tokenScope(tokenId), agents: group.map(({ id }) => id) });
    }
  }
}
