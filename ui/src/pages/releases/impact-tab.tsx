import { Boxes } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetView, ImpactView } from '#api';
import { path } from '../../api/client';
import { useAll, useRead } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Card } from '../../kit/card';
import { Empty, Loaded } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import type { Tone } from '../../kit/status';
import { FleetField } from '../../parts/pickers';
import { counted } from '../../text';
import { Entries, Unknowns } from './entries';
import { ReleaseField } from './release-parts';
import { SnippetCard } from './snippet-card';

export function ImpactTab(): ReactNode {
  const [filters, setFilters] = useFilters(['fleet', 'from', 'to']);
  const { from, to } = filters;
  return (
    <Loaded read={useAll<FleetView>('/fleets')}>
      {(fleets) => {
        const [largest] = fleets.toSorted((left, right) => right.stats.agents - left.stats.agents);
        const fleet = filters.fleet || largest?.name;
        if (!fleet) return <NoFleets />;
        return (
          <>
            <div className="toolbar">
              <FleetField
                label="Fleet"
                value={fleet}
                onChange={(name) => setFilters({ fleet: name })}
              />
              <ReleaseField
                label="From"
                none="Its oldest collector"
                value={from}
                onChange={(version) => setFilters({ from: version })}
              />
              <ReleaseField
                label="To"
                none="The newest"
                value={to}
                onChange={(version) => setFilters({ to: version })}
              />
            </div>
            <Impact {...{ fleet, from, to }} />
          </>
        );
      }}
    </Loaded>
  );
}

function NoFleets(): ReactNode {
  return (
    <Card>
      <Empty icon={Boxes} title="No fleets yet">
        Once a fleet serves a config, this shows which changes name its components.
      </Empty>
    </Card>
  );
}

function Impact({ fleet, ...range }: Record<'fleet' | 'from' | 'to', string>): ReactNode {
  return (
    <Loaded read={useRead<ImpactView>(path`/fleets/${fleet}/impact`, range)}>
      {(impact) => (
        <>
          <Verdict {...impact} />
          <Unknowns {...impact} />
          <Entries title="In this fleet’s configs" entries={impact.affected} />
          <Entries title="For everyone" entries={impact.everyone} />
          <Entries
            title="May apply"
            hint="They name no component that Tidegate knows"
            entries={impact.unrecognised}
          />
          <SnippetCard version={impact.to} />
        </>
      )}
    </Loaded>
  );
}

function Verdict(impact: ImpactView): ReactNode {
  const { fleet, from, to, affected, everyone, unrecognised, unrelated, complete } = impact;
  const changes = counted(affected.length, complete ? 'change' : 'known change');
  const title = `From ${from} to ${to}: ${changes} to components that ${fleet} uses`;
  return (
    <Notice tone={toneOf(impact)} title={title}>
      For everyone: {everyone.length}. May apply: {unrecognised.length}. About other components, and
      not shown: {unrelated}.
    </Notice>
  );
}

function toneOf({ affected, everyone, unrecognised, complete }: ImpactView): Tone {
  if (affected.length > 0) return 'warn';
  if (!complete) return 'unknown';
  return everyone.length + unrecognised.length > 0 ? 'active' : 'good';
}
