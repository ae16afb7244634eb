import { Boxes } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetView } from '#api';
import { useAll } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Card } from '../../kit/card';
import { Empty, Loaded } from '../../kit/loaded';
import { FleetField } from '../../parts/pickers';
import { UpgradeButton } from '../upgrades/upgrade-form';
import { FleetImpact } from './impact-report';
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
            <FleetImpact {...{ fleet, from, to }}>
              {(impact) => (
                <>
                  <div className="actions">
                    <UpgradeButton
                      label={`Roll out ${impact.to}`}
                      fleet={fleet}
                      version={impact.to}
                    />
                  </div>
                  <SnippetCard version={impact.to} />
                </>
              )}
            </FleetImpact>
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
