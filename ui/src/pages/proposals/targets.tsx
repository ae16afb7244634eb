import type { ReactNode } from 'react';
import type { ProposalTargetView, ProposalView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Bar, Legend } from '../../kit/bar';
import { Card } from '../../kit/card';
import { Empty } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { AgentLink, FleetLink, VersionLink } from '../../parts/links';
import { StateField } from '../../parts/pickers';

export function Targets({ proposal }: { proposal: ProposalView }): ReactNode {
  const { id, counts, batch, batches, state } = proposal;
  const [filters, setFilters] = useFilters(['outcome']);
  const paging = usePaged<ProposalTargetView>(path`/proposals/${id}/targets`, filters);
  const filter = (
    <StateField
      states={Object.keys(counts)}
      value={filters.outcome}
      onChange={(outcome) => setFilters({ outcome })}
      hidesLabel
    />
  );
  const progress = state === 'running' && `Batch ${batch} of ${batches}`;
  return (
    <Card title="Agents" hint={progress} actions={filter} isFlush>
      <div className="inset stack tight">
        <Bar counts={counts} />
        <Legend counts={counts} />
      </div>
      <PagedTable
        label="Agents of the proposal"
        paging={paging}
        columns={columnsFor(destinationOf(proposal))}
        keyOf={({ agent }) => agent}
        empty={<Empty title="None in this state" />}
      />
    </Card>
  );
}

function destinationOf({ change }: ProposalView): string | null {
  if (!('configPolicy' in change) || change.operation === 'remove') return null;
  return change.to ?? change.fleet;
}

function columnsFor(destination: string | null): Column<ProposalTargetView>[] {
  return [
    { name: 'Agent', cell: ({ agent, name }) => <AgentLink id={agent} name={name} /> },
    {
      name: 'Fleet before and after',
      cell: ({ owner }) => (
        <>
          <FleetLink name={owner} /> → <FleetLink name={destination} />
        </>
      ),
    },
    {
      name: 'Must confirm',
      cell: ({ version }) => version && <VersionLink id={version} />,
    },
    { name: 'Batch', kind: 'number', cell: ({ batch }) => batch },
    { name: 'Outcome', cell: ({ outcome }) => <Status state={outcome} /> },
    {
      name: 'Note',
      kind: 'wide',
      cell: ({ error, rollbackError }) => [error, rollbackError].filter(Boolean).join(' '),
    },
  ];
}
