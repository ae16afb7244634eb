import { Waves } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RolloutView } from '#api';
import { Empty } from '../../kit/loaded';
import { ChangeList } from '../../parts/change-list';
import { RolloutList } from '../../parts/rollout-list';

const STATES: RolloutView['state'][] = [
  'waiting_approval',
  'running',
  'paused',
  'rolling_back',
  'completed',
  'rolled_back',
  'rollback_failed',
  'superseded',
];

export function RolloutsPage(): ReactNode {
  const empty = (
    <Empty icon={Waves} title="No rollouts">
      A rollout takes a config or a collector version to a fleet in waves. Start one from the
      config’s page, or from the fleet’s Collector tab.
    </Empty>
  );
  return (
    <ChangeList<RolloutView> title="Rollouts" list="/rollouts" states={STATES} empty={empty}>
      {(rollouts) => <RolloutList rollouts={rollouts} />}
    </ChangeList>
  );
}
