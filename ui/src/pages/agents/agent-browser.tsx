import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, FacetsView } from '#api';
import { usePaged, useRead } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { SearchField } from '../../kit/fields';
import { Empty } from '../../kit/loaded';
import { PagedTable } from '../../kit/table';
import { AGENT_COLUMNS, searchQuery } from '../../parts/agent-table';
import { counted } from '../../text';
import { FACET_KEYS, Facets } from './facets';
import { SelectionActions, useSelection } from './selection';

const KEYS = ['q', 'outdated', ...FACET_KEYS] as const;
const NO_FILTERS = Object.fromEntries(KEYS.map((key) => [key, '']));

/** All agents, or the members of one fleet, a page at a time. */
export function AgentBrowser({ fleet }: { fleet?: string }): ReactNode {
  const [filters, setFilters] = useFilters(KEYS);
  const { q, ...chosen } = filters;
  const query = { ...chosen, ...searchQuery(q), ...(fleet && { fleet }) };
  const paging = usePaged<AgentView>('/agents', { ...query, sort: 'name' }, 50);
  const facets = useRead<FacetsView>('/agents/facets', query, { keepsLast: true });
  const selection = useSelection(paging.read.data?.items ?? []);

  const isFiltered = Object.values(filters).some(Boolean);
  const clear = isFiltered && <Button onClick={() => setFilters(NO_FILTERS)}>Clear filters</Button>;
  const total = paging.read.data?.total;
  const columns = AGENT_COLUMNS.filter(({ name }) => !fleet || name !== 'Fleet');

  return (
    <>
      <SearchField
        label="Search agents"
        placeholder="A name, or a selector such as host.name=web-*"
        value={q}
        onChange={(text) => setFilters({ q: text })}
      />
      <div className="browser">
        <Facets
          facets={facets.data}
          filters={filters}
          onChange={setFilters}
          hidesFleet={fleet !== undefined}
        />
        <Card
          title={total === undefined ? 'Agents' : counted(total, 'agent')}
          actions={selection.agents.length > 0 ? <SelectionActions {...selection} /> : clear}
          isFlush
        >
          <PagedTable
            label="Agents"
            paging={paging}
            columns={[selection.column, ...columns]}
            keyOf={({ id }) => id}
            empty={
              <Empty icon={Server} title={isFiltered ? 'No agent matches' : 'No agents yet'} />
            }
          />
        </Card>
      </div>
    </>
  );
}
