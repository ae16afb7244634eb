import type { ReactNode } from 'react';
import { Card } from '../../kit/card';
import { PageHeader } from '../../kit/page-header';
import { FleetTable, NewFleetButton } from './fleet-table';

export function FleetsPage(): ReactNode {
  return (
    <>
      <PageHeader title="Fleets">
        <NewFleetButton tone="primary" />
      </PageHeader>
      <Card isFlush>
        <FleetTable limit={25} />
      </Card>
    </>
  );
}
