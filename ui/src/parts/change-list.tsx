import type { ReactNode } from 'react';
import { usePaged } from '../api/reads';
import { useFilters } from '../kit/address';
import { Card } from '../kit/card';
import { Loaded } from '../kit/loaded';
import { PageHeader } from '../kit/page-header';
import { Pager } from '../kit/table';
import { FleetField, StateField } from './pickers';

interface ChangeListProps<Item> {
  title: string;
  list: string;
  states: string[];
  empty: ReactNode;
  children: (items: Item[]) => ReactNode;
}

/** A page of rollouts or proposals, by fleet and state. */
export function ChangeList<Item>(props: ChangeListProps<Item>): ReactNode {
  const { title, list, states, empty, children } = props;
  const [filters, setFilters] = useFilters(['fleet', 'state']);
  const paging = usePaged<Item>(list, filters);
  return (
    <>
      <PageHeader title={title} />
      <div className="toolbar">
        <FleetField
          label="Fleet"
          none="All fleets"
          value={filters.fleet}
          onChange={(fleet) => setFilters({ fleet })}
        />
        <StateField
          states={states}
          value={filters.state}
          onChange={(state) => setFilters({ state })}
        />
      </div>
      <Card isFlush>
        <Loaded read={paging.read}>
          {({ items }) => (items.length > 0 ? children(items) : empty)}
        </Loaded>
        <Pager paging={paging} />
      </Card>
    </>
  );
}
