import type { FleetView, ProposalView } from '#api';
import { path } from '../../api/client';
import { mergePatchOf } from '../../api/merge-patch';
import { useRead } from '../../api/reads';
import { gitRefusal, gitRefusalToPatch } from '../../session/git-refusal';
import { gitRefusalToServe, gitRefusalToSwitch } from '../../session/git-refusal';
import { isSame } from '../../text';

/** Git may have adopted the fleet since the proposal was filed. */
export function useGitRefusalToApprove({ change, state }: ProposalView): string | undefined {
  const name = 'fleet' in change && state === 'waiting_approval' ? change.fleet : '';
  const fleet = useRead<FleetView>(path`/fleets/${name}`, {}, { enabled: name !== '' }).data;
  const link = fleet?.git;
  switch (change.operation) {
    case 'set_rules':
    case 'delete_fleet':
      return gitRefusal(link);
    case 'deploy':
    case 'rollout':
      return gitRefusalToServe(fleet, { id: change.version, agentType: change.agentType });
    case 'update_fleet':
      return gitRefusalToPatch(link, mergePatchOf(change.before, change.after));
    case 'set_flag':
      return isSame({ ...change.before, enabled: true }, change.after)
        ? gitRefusalToSwitch(link, { name: change.flag, enabled: false })
        : gitRefusal(link);
    default:
      return undefined;
  }
}
