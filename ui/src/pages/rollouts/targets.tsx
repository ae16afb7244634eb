import type { ReactNode } from 'react';
import type { RolloutView, TargetView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { Empty } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { AgentLink } from '../../parts/links';
import { StateField } from '../../parts/pickers';

const STANDING: Column<TargetView>[] = [
  { name: 'Agent', cell: ({ agent, name }) => <AgentLink id={agent} name={name} /> },
  { name: 'Wave', kind: 'number', cell: ({ wave }) => wave },
  { name: 'State', cell: ({ state }) => <Status state={state} /> },
];
const VERSIONS: Column<TargetView>[] = [
  { name: 'Had', cell: ({ fallback }) => fallback },
  { name: 'Runs', cell: ({ collectorVersion }) => collectorVersion },
];
const NOTE: Column<TargetView> = { name: 'Note', kind: 'wide', cell: ({ error }) => error };

export function Targets({ rollout }: { rollout: RolloutView }): ReactNode {
  const [filters, setFilters] = useFilters(['state']);
  const paging = usePaged<TargetView>(path`/rollouts/${rollout.id}/targets`, filters, 10);
  const waitsForHands = rollout.upgrade?.executor === 'manual' && rollout.counts.applying > 0;
  const filter = (
    <>
      {waitsForHands && filters.state !== 'applying' && (
        <Button onClick={() => setFilters({ state: 'applying' })}>Show those to change</Button>
      )}
      <StateField
        states={Object.keys(rollout.counts)}
        value={filters.state}
        onChange={(state) => setFilters({ state })}
        hidesLabel
      />
    </>
  );
  return (
    <Card title="Agents" actions={filter} isFlush>
      <PagedTable
        label="Agents of the rollout"
        paging={paging}
        columns={[...STANDING, ...(rollout.upgrade ? VERSIONS : []), NOTE]}
        keyOf={({ agent }) => agent}
        empty={<Empty title={filters.state ? 'None in this state' : 'No wave has started'} />}
      />
    </Card>
  );
}
