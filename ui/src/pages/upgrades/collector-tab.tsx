import { Package } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetCollectorsView, FleetView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { Card } from '../../kit/card';
import { Empty, Loaded } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { Table, type Column } from '../../kit/table';
import { LiveChanges } from '../../parts/live-changes';
import { number } from '../../text';
import { useFleet } from '../fleets/use-fleet';
import { CollectorSettingsForm } from './collector-settings';
import { UpgradeButton } from './upgrade-form';

type Row = FleetCollectorsView['versions'][number];

export function CollectorTab(): ReactNode {
  const fleet = useFleet();
  return (
    <>
      <LiveChanges fleet={fleet.name} />
      <Loaded read={useRead<FleetCollectorsView>(path`/fleets/${fleet.name}/collectors`)}>
        {(collectors) => <Versions fleet={fleet} collectors={collectors} />}
      </Loaded>
      <CollectorSettingsForm />
    </>
  );
}

function Versions(props: { fleet: FleetView; collectors: FleetCollectorsView }): ReactNode {
  const { target, newest, versions } = props.collectors;
  const columns: Column<Row>[] = [
    { name: 'Version', cell: ({ version }) => version ?? 'Not reported' },
    { name: 'Collectors', kind: 'number', cell: ({ agents }) => number(agents) },
    { name: 'Standing', cell: ({ version }) => <Standing version={version} target={target} /> },
  ];
  const hint = [
    target ? `The target is ${target}.` : 'No target is set.',
    newest && `The newest release is ${newest}.`,
  ];
  return (
    <Card
      title="Collector versions"
      hint={hint.join(' ')}
      actions={<UpgradeButton fleet={props.fleet.name} label="Roll out a version" />}
      isFlush
    >
      <Table
        label="Collector versions"
        rows={versions}
        columns={columns}
        keyOf={({ version }) => version ?? ''}
        empty={<Empty icon={Package} title="The fleet has no collectors" />}
      />
    </Card>
  );
}

function Standing({ version, target }: Record<'version' | 'target', string | null>): ReactNode {
  if (version === null) return <Status state="unknown" />;
  if (target === null) return <Status state="none">No target</Status>;
  // A build may append anything to the three numbers.
  if (version.replace(/^v|[-+].*$/g, '') === target)
    return <Status state="reached">On target</Status>;
  return <Status state="outdated">Off target</Status>;
}
