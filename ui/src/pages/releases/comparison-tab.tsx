import type { ReactNode } from 'react';
import type { ComparisonView } from '#api';
import { useRead } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Loaded } from '../../kit/loaded';
import { FleetField } from '../../parts/pickers';
import { Changes } from './entries';
import { ReleaseField, useReleasedVersions } from './release-parts';

export function ComparisonTab(): ReactNode {
  const [filters, setFilters] = useFilters(['from', 'to', 'fleet']);
  const [newest = '', previous = newest] = useReleasedVersions() ?? [];
  const query = { ...filters, from: filters.from || previous, to: filters.to || newest };
  const read = useRead<ComparisonView>('/releases/compare', query, { enabled: query.from !== '' });
  return (
    <>
      <div className="toolbar">
        <ReleaseField label="From" value={query.from} onChange={(from) => setFilters({ from })} />
        <ReleaseField label="To" value={query.to} onChange={(to) => setFilters({ to })} />
        <FleetField
          label="Mark what is used by"
          none="No fleet"
          value={query.fleet}
          onChange={(fleet) => setFilters({ fleet })}
        />
      </div>
      <Loaded read={read}>{(comparison) => <Changes {...comparison} />}</Loaded>
    </>
  );
}
