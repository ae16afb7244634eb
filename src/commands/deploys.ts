import { DEFAULT_AGENT_TYPE } from '../domain/agent/types.js';
import { conflict, DomainError } from '../domain/errors.js';
import type { Fleet } from '../domain/fleet/schema.js';
import { reachOf, type Reach } from '../domain/offer/reach.js';
import type { Inspector } from '../offload/inspector.js';
import { readMemberGroups } from '../store/agents.js';
import { Defaults, type DefaultRow } from '../store/entities/fleets.js';
import { lockFleet } from '../store/fleets.js';
import { findLiveRollout } from '../store/rollouts.js';
import { nextNumber } from '../store/sql.js';
import { setDefault } from './defaults.js';
import { fleetScope } from './membership.js';
import { supersede } from './rollouts/transitions.js';
import type { Tx } from './transaction.js';
import { lockForDelivery } from './versions.js';

export interface Deployment {
  fleet: string;
  agentType: string;
  version: string;
  /** The default before. */
  previous: string | null;
  /** The live rollout that this ends. */
  superseded: string | null;
  reach: Reach;
}

interface DeployRequest {
  fleet: string;
  version: string;
  dryRun?: boolean;
}

export async function deploy(
  tx: Tx,
  request: DeployRequest,
  inspector: Inspector,
): Promise<Deployment> {
  const { fleet, version } = await lockForDelivery(tx, request, inspector);
  const deployment = await describe(tx, fleet, version.agentType, version.id);
  if (!request.dryRun) await carryOut(tx, deployment, 'deploy');
  return deployment;
}

/** Returns to the default that the latest forward change replaced. A second call stays there. */
export async function revert(tx: Tx, name: string, agentType?: string): Promise<Deployment> {
  const fleet = await lockFleet(tx.db, name);
  tx.authorize('operate', fleet, fleetScope(name));
  const defaults = await tx.db.findBy(Defaults, { fleet: name });
  const type = agentType ?? impliedType(defaults);
  const earlier = defaults.find((served) => served.agentType === type)?.replacedVersion;
  if (!earlier) {
    throw conflict(
      'nothing_to_revert',
      `Fleet "${name}" has had no earlier ${type} default.`,
      'Deploy a version that works, or roll back the live rollout if there is one.',
    );
  }
  const deployment = await describe(tx, fleet, type, earlier);
  await carryOut(tx, deployment, 'revert');
  return deployment;
}

function impliedType(defaults: DefaultRow[]): string {
  const types = defaults.map((served) => served.agentType);
  if (types.length <= 1) return types[0] ?? DEFAULT_AGENT_TYPE;
  throw new DomainError({
    kind: 'malformed',
    code: 'agent_type_required',
    message: `This fleet serves ${types.sort().join(' and ')}.`,
    remedy: 'Name the agentType to revert.',
  });
}

async function describe(
  tx: Tx,
  fleet: Fleet,
  agentType: string,
  version: string,
): Promise<Deployment> {
  const served = await tx.db.findOneBy(Defaults, { fleet: fleet.name, agentType });
  const live = await findLiveRollout(tx.db, fleet.name, agentType);
  const groups = await readMemberGroups(tx.db, [fleet.name]);
  const ofType = groups.filter((group) => group.type === agentType);
  return {
    fleet: fleet.name,
    agentType,
    version,
    previous: served?.version ?? null,
    superseded: live?.id ?? null,
    reach: reachOf(ofType, fleet.bridge),
  };
}

async function carryOut(tx: Tx, deployment: Deployment, verb: 'deploy' | 'revert'): Promise<void> {
  const { fleet, agentType, version, previous } = deployment;
  const attempt = await nextNumber(tx.db, 'attempts');
  const direction = verb === 'deploy' ? 'forward' : 'back';
  await setDefault(tx, { fleet, agentType, version, attempt }, direction);
  tx.audit(`fleet.${verb}`, fleetScope(fleet), {
    before: { agentType, version: previous },
    after: { agentType, version },
  });
  const live = await findLiveRollout(tx.db, fleet, agentType);
  if (live) await supersede(tx, live, version);
}
