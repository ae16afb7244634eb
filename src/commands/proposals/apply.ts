import type { Change, MembershipChange, PlanChange } from '../../domain/proposal/change.js';
import type { Proposal } from '../../domain/proposal/model.js';
import type { Inspector } from '../../offload/inspector.js';
import { deleteAgent, retryConfig, updateAgent } from '../agents.js';
import { deploy } from '../deploys.js';
import { draftFlag, putFlag } from '../flags.js';
import { deleteFleet, updateFleet } from '../fleets.js';
import { setApproval } from '../operators/clusters.js';
import { startRollout } from '../rollouts/start.js';
import type { Tx } from '../transaction.js';
import { startUpgrade } from '../upgrades/start.js';

/** Runs the command that filed an approved proposal once more. Returns what that started. */
export async function applyChange(
  tx: Tx,
  change: Exclude<Change, MembershipChange | PlanChange>,
  sealed: Proposal['sealed'],
  inspector: Inspector,
): Promise<Record<string, string>> {
  switch (change.operation) {
    case 'deploy': {
      const { version, superseded } = await deploy(tx, change, inspector);
      return superseded === null ? { version } : { version, superseded };
    }
    case 'rollout':
      return { rollout: (await startRollout(tx, change, inspector)).id };
    case 'upgrade':
      return { rollout: (await startUpgrade(tx, change)).id };
    case 'set_flag': {
      const { fleet, flag: name, after } = change;
      await putFlag(tx, await draftFlag(tx, { ...after, fleet, name }, inspector));
      return { flag: name };
    }
    case 'update_agent':
      await updateAgent(tx, change.agent, sealed ?? {});
      return { agent: change.agent };
    case 'delete_agent':
      await deleteAgent(tx, change.agent);
      return { agent: change.agent };
    case 'retry_config':
      await retryConfig(tx, change.agent);
      return { agent: change.agent };
    case 'update_fleet':
      await updateFleet(tx, change.fleet, sealed ?? {});
      return { fleet: change.fleet };
    case 'delete_fleet':
      await deleteFleet(tx, change.fleet);
      return { fleet: change.fleet };
    case 'update_cluster':
      await setApproval(tx, change.cluster, change.approval);
      return { cluster: change.cluster };
  }
}
