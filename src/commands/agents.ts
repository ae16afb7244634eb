import type { Authority } from '../domain/access/authority.js';
import { can } from '../domain/agent/capabilities.js';
import { distinct } from '../domain/collections.js';
import { conflict, DomainError } from '../domain/errors.js';
import type { Fleet } from '../domain/fleet/schema.js';
import { labelsSchema } from '../domain/names.js';
import { resolve } from '../domain/offer/resolve.js';
import { assertUnchanged, entityTag, mergePatch } from '../domain/patch.js';
import { hasApprovals } from '../domain/proposal/approval.js';
import { parseInput } from '../domain/validation.js';
import { lockAgent, type AgentRecord } from '../store/agents.js';
import { Agents, type AgentRow } from '../store/entities/agents.js';
import { getFleet, readRules, readSurroundings } from '../store/fleets.js';
import { lockMembership } from '../store/locks.js';
import { nextNumber } from '../store/sql.js';
import { compileTaker, joinByRule } from './membership.js';
import { passReview } from './proposals/gate.js';
import { agentMotion } from './proposals/motions.js';
import { assertUnclaimed } from './proposals/scene.js';
import { reroute } from './routing.js';
import type { Scope, Tx } from './transaction.js';

interface AgentPatch {
  name?: string | null;
  tags?: Record<string, string | null> | null;
}

function agentScope({ id, fleet }: AgentRecord): Scope {
  return { subject: `agent/${id}`, fleets: [fleet], agents: [id] };
}

function namesOf({ id, name }: AgentRecord): { agent: string; agentName: string } {
  return { agent: id, agentName: name };
}

export function agentTag({ givenName, tags }: Pick<AgentRow, 'givenName' | 'tags'>): string {
  return entityTag({ givenName, tags });
}

async function authorizeOn(
  tx: Tx,
  agent: AgentRecord,
  authority: Authority,
): Promise<Fleet | null> {
  const fleet = agent.fleet === null ? null : await getFleet(tx.db, agent.fleet);
  tx.authorize(authority, fleet, agentScope(agent));
  return fleet;
}

/** The fleet whose rules would take an agent like this one, if it had none. */
async function takerOf(tx: Tx, agent: AgentRecord): Promise<Fleet | undefined> {
  const name = compileTaker(await readRules(tx.db))(agent);
  return name === undefined ? undefined : getFleet(tx.db, name);
}

export async function updateAgent(
  tx: Tx,
  id: string,
  patch: AgentPatch,
  ifMatch?: string,
): Promise<void> {
  await lockMembership(tx.db, 'shared');
  const agent = await lockAgent(tx.db, id);
  // Rules can match a name, so naming an unassigned agent can choose its fleet.
  const mayChooseFleet = patch.name !== undefined && agent.fleet === null;
  const authority = mayChooseFleet ? 'administer' : 'operate';
  const fleet = await authorizeOn(tx, agent, authority);
  assertUnchanged(ifMatch, agentTag(agent));

  const givenName = patch.name === undefined ? agent.givenName : patch.name;
  const merged = patch.tags === undefined ? agent.tags : mergePatch(agent.tags, patch.tags);
  const tags = parseInput(labelsSchema, merged ?? {}, 'The patched tags');
  const edit = {
    before: { name: agent.givenName, tags: agent.tags },
    after: { name: givenName, tags },
  };

  // Flags and waves select by both, so either can change what a member is offered.
  const isRerouted = !!fleet?.approval.deploy && agentTag({ givenName, tags }) !== agentTag(agent);
  const name = givenName ?? agent.hostName ?? id;
  const taker = mayChooseFleet ? await takerOf(tx, { ...agent, name }) : undefined;
  await passReview(tx, isRerouted || (!!taker && hasApprovals(taker)), () => {
    const change = { operation: 'update_agent', ...namesOf(agent), ...edit } as const;
    const sealed = { name: patch.name, tags: patch.tags };
    return { ...agentMotion(change, agent, authority, taker?.name), sealed };
  });

  await tx.db.update(Agents, { id }, { givenName, tags });
  tx.audit('agent.update', agentScope(agent), edit);
  if (mayChooseFleet) await joinByRule(tx, [id]);
  else await reroute(tx, { ids: [id] });
}

/** An agent that is still connected enrolls anew with its next message. */
export async function deleteAgent(tx: Tx, id: string): Promise<void> {
  const agent = await lockAgent(tx.db, id);
  const fleet = await authorizeOn(tx, agent, 'govern');
  assertUnclaimed([agent]);
  // A new record has neither its name nor its exclusions.
  const taker = await takerOf(tx, { ...agent, name: agent.hostName ?? id, excluded: [] });
  await passReview(tx, distinct([fleet, taker]).some(hasApprovals), () =>
    agentMotion({ operation: 'delete_agent', ...namesOf(agent) }, agent, 'govern', taker?.name),
  );

  await tx.db.delete(Agents, { id });
  tx.touch('agents', [id]);
  const { name, kind, labels, tags } = agent;
  tx.audit('agent.delete', agentScope(agent), { before: { name, kind, labels, tags } });
}

export async function restartAgent(tx: Tx, id: string): Promise<void> {
  const agent = await lockAgent(tx.db, id);
  await authorizeOn(tx, agent, 'operate');
  assertRestartable(agent);
  const restartAttempt = await nextNumber(tx.db, 'attempts');
  await tx.db.update(Agents, { id }, { restartAttempt, restartRequestedAt: tx.now });
  tx.touch('agents', [id]);
  tx.audit('agent.restart', agentScope(agent));
}

function assertRestartable(agent: AgentRecord): void {
  if (agent.kind === 'bridge') {
    throw new DomainError({
      kind: 'precondition',
      code: 'bridge_locked',
      message: `${agent.name} is an Operator Bridge, which would restart whole workloads.`,
      remedy: 'Restart the workload through Kubernetes.',
    });
  }
  if (!agent.described || !can(agent, 'AcceptsRestartCommand')) {
    throw new DomainError({
      kind: 'precondition',
      code: 'restart_unsupported',
      message: `${agent.name} has not announced that it accepts restart commands.`,
      remedy: "Set capabilities.accepts_restart_command: true in its supervisor's config.",
    });
  }
  if (!agent.online) {
    throw conflict('agent_offline', `${agent.name} is offline.`, 'Try again once it is back.');
  }
}

/** Lifts the hold on a config that failed on the agent, or on an agent that is flapping. */
export async function retryConfig(tx: Tx, id: string): Promise<void> {
  const agent = await lockAgent(tx.db, id);
  const fleet = await authorizeOn(tx, agent, 'operate');
  const surroundings = await readSurroundings(tx.db, [agent]);
  const resolution = resolve(agent, surroundings.planOf(agent), surroundings);
  if (resolution.desired === null) {
    throw new DomainError({
      kind: 'precondition',
      code: agent.kind === 'bridge' ? 'bridge_locked' : 'nothing_to_retry',
      message: `${agent.name} is offered no config. ${resolution.reason}`,
      remedy: 'See its explanation for what would change that.',
    });
  }
  const { version } = resolution.desired;
  await passReview(tx, !!fleet?.approval.deploy && resolution.hold !== undefined, () =>
    agentMotion({ operation: 'retry_config', ...namesOf(agent), version }, agent, 'operate'),
  );

  await tx.db.update(Agents, { id }, { retryAttempt: await nextNumber(tx.db, 'attempts') });
  tx.touch('agents', [id]);
  tx.audit('agent.retry_config', agentScope(agent), {
    after: { version, lifted: resolution.hold ?? null },
  });
}
