import type { ReactNode } from 'react';
import type { ProposalSummaryView, RolloutView } from '#api';
import type { Query } from '../api/client';
import { usePaged } from '../api/reads';
import { Card } from '../kit/card';
import { ErrorNotice } from '../kit/notice';
import { Pager } from '../kit/table';
import { ProposalList } from './proposal-list';
import { RolloutList } from './rollout-list';

/** The proposals and rollouts that have not ended. Nothing, if there are none. */
export function LiveChanges({ fleet }: { fleet?: string }): ReactNode {
  return (
    <>
      <Live<RolloutView> title="Live rollouts" list="/rollouts" query={{ fleet }}>
        {(rollouts) => <RolloutList rollouts={rollouts} />}
      </Live>
      <Live<ProposalSummaryView> title="Open proposals" list="/proposals" query={{ fleet }}>
        {(proposals) => <ProposalList proposals={proposals} />}
      </Live>
    </>
  );
}

interface LiveProps<Item> {
  title: string;
  list: string;
  query: Query;
  children: (items: Item[]) => ReactNode;
}

function Live<Item extends { state: string }>(props: LiveProps<Item>): ReactNode {
  const paging = usePaged<Item>(props.list, { ...props.query, live: true }, 10);
  const { data, error } = paging.read;
  if (!data || (data.total === 0 && paging.offset === 0)) return <ErrorNotice error={error} />;
  const waits = ({ state }: Item): number => Number(state === 'waiting_approval');
  return (
    <Card title={props.title} isFlush>
      {props.children(data.items.toSorted((left, right) => waits(right) - waits(left)))}
      <Pager paging={paging} />
    </Card>
  );
}
