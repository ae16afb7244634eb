import { GitPullRequest } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ProposalSummaryView } from '#api';
import { Empty } from '../../kit/loaded';
import { ChangeList } from '../../parts/change-list';
import { ProposalList } from '../../parts/proposal-list';

const STATES: ProposalSummaryView['state'][] = [
  'waiting_approval',
  'running',
  'compensating',
  'completed',
  'failed',
  'rejected',
  'cancelled',
  'expired',
  'stale',
];

export function ProposalsPage(): ReactNode {
  const empty = (
    <Empty icon={GitPullRequest} title="No proposals">
      Membership changes appear here, and so does all that waits for a reviewer. To move agents,
      select them in a list.
    </Empty>
  );
  return (
    <ChangeList<ProposalSummaryView>
      title="Proposals"
      list="/proposals"
      states={STATES}
      empty={empty}
    >
      {(proposals) => <ProposalList proposals={proposals} />}
    </ChangeList>
  );
}
