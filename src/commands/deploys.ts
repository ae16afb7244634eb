import { IsNull, Not } from 'typeorm';
import { DEFAULT_AGENT_TYPE } from '../domain/agent/types.js';
import type { Coverage } from '../domain/build/coverage.js';
import { assertConfirmed, confirmationFor, coverageWarnings } from '../domain/build/friction.js';
import type { Confirmation } from '../domain/confirmation.js';
import { distinct } from '../domain/collections.js';
import { conflict, DomainError } from '../domain/errors.js';
import type { Fleet } from '../domain/fleet/schema.js';
import { reachOf, type Reach, type Warning } from '../domain/offer/reach.js';
import { needsOf, tapWarnings } from '../domain/offer/tap.js';
import { counted } from '../domain/text.js';
import type { Checker } from '../offload/inspector.js';
import { coverageAmong, readAudience } from '../store/coverage.js';
import { Agents } from '../store/entities/agents.js';
import { Defaults, type DefaultRow, type VersionRow } from '../store/entities/fleets.js';
import { lockFleet, readFleetSurroundings } from '../store/fleets.js';
import { findLiveRollout } from '../store/rollouts.js';
import { nextNumber } from '../store/sql.js';
import { getVersion } from '../store/versions.js';
import { setDefault } from './defaults.js';
import { lockForDelivery } from './deliverable.js';
import { overruleGit } from './gitops/guard.js';
import { fleetScope } from './membership.js';
import { passReview } from './proposals/gate.js';
import { deliveryMotion } from './proposals/motions.js';
import { withdrawFromClaims } from './proposals/withdrawals.js';
import { supersede } from './rollouts/transitions.js';
import type { Tx } from './transaction.js';

export interface Deployment {
  fleet: string;
  agentType: string;
  version: string;
  /** The default before. */
  previous: string | null;
  /** The live rollout that this ends. */
  superseded: string | null;
  reach: Reach;
  coverage: Coverage;
  /** What a deploy has to be confirmed with. */
  confirmation: Confirmation | null;
  warnings: Warning[];
}

interface DeployRequest {
  fleet: string;
  version: string;
  confirm?: string;
  dryRun?: boolean;
}

export async function deploy(
  tx: Tx,
  request: DeployRequest,
  inspector: Checker,
): Promise<Deployment> {
  const { fleet, version } = await lockForDelivery(tx, request, inspector);
  const deployment = await describe(tx, fleet, version);
  if (request.dryRun) return deployment;
  assertConfirmed(deployment.coverage, request.confirm);
  await passReview(tx, fleet.approval.deploy, () => {
    const { agentType, previous, confirmation, reach, warnings } = deployment;
    const delivery = { fleet: fleet.name, agentType, version: version.id, previous };
    const change = { operation: 'deploy', ...delivery, confirm: confirmation?.phrase } as const;
    return deliveryMotion(change, { agents: reach.reachable, warnings });
  });
  return carryOut(tx, deployment, 'deploy');
}

/** Returns to the default that the latest forward change replaced. A second call stays there. */
export async function revert(
  tx: Tx,
  name: string,
  { agentType, from }: { agentType?: string; from?: string },
): Promise<Deployment> {
  const fleet = await lockFleet(tx.db, name);
  tx.authorize('operate', fleet, fleetScope(name));
  const defaults = await tx.db.findBy(Defaults, { fleet: name });
  const type = agentType ?? impliedType(defaults);
  const served = defaults.find((each) => each.agentType === type);
  if (served && from !== undefined && served.version !== from) {
    throw conflict(
      'default_changed',
      `The ${type} default of fleet "${name}" is ${served.version}, not ${from}.`,
      'See who changed it, and revert again if that one should go too.',
    );
  }
  const earlier = served?.replacedVersion;
  if (!earlier) {
    throw conflict(
      'nothing_to_revert',
      `Fleet "${name}" has had no earlier ${type} default.`,
      'Deploy a version that works, or roll back the live rollout if there is one.',
    );
  }
  // The way back asks for no phrase, whatever the coverage.
  const deployment = {
    ...(await describe(tx, fleet, await getVersion(tx.db, earlier))),
    confirmation: null,
  };
  return carryOut(tx, deployment, 'revert');
}

function impliedType(defaults: DefaultRow[]): string {
  const types = defaults.map((served) => served.agentType);
  if (types.length <= 1) return types[0] ?? DEFAULT_AGENT_TYPE;
  throw new DomainError({
    kind: 'malformed',
    code: 'agent_type_required',
    message: `This fleet serves ${types.sort().join(' and ')}.`,
    remedy: 'Name the one to revert, as agentType or with --type.',
  });
}

async function describe(tx: Tx, fleet: Fleet, version: VersionRow): Promise<Deployment> {
  const { agentType } = version;
  const live = await findLiveRollout(tx.db, fleet.name, agentType);
  const members = await readAudience(tx.db, { fleet: fleet.name, agentType, retired: false });
  const { plan, known } = await readFleetSurroundings(tx.db, fleet.name, members);
  const reach = reachOf(members, plan, known, version);
  const needs = needsOf(version, plan.tap);
  const coverage = await coverageAmong(tx.db, members, needs);
  return {
    fleet: fleet.name,
    agentType,
    version: version.id,
    previous: plan.defaults.get(agentType)?.version ?? null,
    superseded: live?.id ?? null,
    reach,
    coverage,
    confirmation: confirmationFor(coverage),
    warnings: [
      ...coverageWarnings(coverage, needs),
      ...tapWarnings(version, plan.tap, reach.reachable),
      ...reach.warnings,
    ],
  };
}

async function carryOut(
  tx: Tx,
  deployment: Deployment,
  verb: 'deploy' | 'revert',
): Promise<Deployment> {
  const { fleet, agentType, version, previous, confirmation } = deployment;
  const { total, supported, missing, unknown } = deployment.coverage;
  const attempt = await nextNumber(tx.db, 'attempts');
  const direction = verb === 'deploy' ? 'forward' : 'back';
  await setDefault(tx, { fleet, agentType, version, attempt }, direction);
  await overruleGit(tx, fleet, { sort: 'config', agentType });
  tx.audit(`fleet.${verb}`, fleetScope(fleet), {
    before: { agentType, version: previous },
    after: {
      agentType,
      version,
      coverage: { total, supported, missing, unknown },
      ...confirmation,
    },
  });
  const live = await findLiveRollout(tx.db, fleet, agentType);
  if (live) await supersede(tx, live, version);
  if (verb === 'revert') await withdrawFromClaims(tx, fleet, distinct([previous, live?.version]));

  const settled = verb === 'revert' ? ['pinned', 'claimed'] : ['pinned'];
  const warnings = deployment.warnings.filter(({ code }) => !settled.includes(code));
  return { ...deployment, warnings: [...warnings, ...(await sparedPins(tx, deployment))] };
}

/** Only a revert leaves any. */
async function sparedPins(tx: Tx, { fleet, agentType, reach }: Deployment): Promise<Warning[]> {
  if (reach.pinned === 0) return [];
  const agents = await tx.db.countBy(Agents, { fleet, type: agentType, pin: Not(IsNull()) });
  if (agents === 0) return [];
  const why = 'pinned by the gate, and sent this version only once their build fits it.';
  return [{ code: 'pinned', agents, message: `${counted(agents, 'agent')}: ${why}` }];
}
