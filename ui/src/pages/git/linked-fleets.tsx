import { Boxes } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GitStatusView } from '#api';
import { Card } from '../../kit/card';
import { Empty } from '../../kit/loaded';
import { Table, type Column } from '../../kit/table';
import { GitMark, Revision } from '../../parts/git';
import { FleetLink } from '../../parts/links';
import { DetachButton } from './detach-button';

export function LinkedFleets({ fleets, state }: GitStatusView): ReactNode {
  const columns: Column<GitStatusView['fleets'][number]>[] = [
    { name: 'Fleet', cell: ({ name }) => <FleetLink name={name} /> },
    { name: 'State', cell: (link) => <GitMark link={link} /> },
    { name: 'File', kind: 'wide', cell: ({ file }) => <code className="path">{file}</code> },
    { name: 'Last changed by', kind: 'minor', cell: ({ revision }) => <Revision id={revision} /> },
    {
      name: 'Actions',
      kind: 'actions',
      cell: ({ name, orphaned }) => (orphaned || state === 'off') && <DetachButton fleet={name} />,
    },
  ];
  return (
    <Card title="Fleets from Git" isFlush>
      <Table
        label="Fleets from Git"
        rows={fleets}
        columns={columns}
        keyOf={({ name }) => name}
        empty={
          <Empty icon={Boxes} title="No fleets from Git">
            Commit a file with <code>kind: Fleet</code>, and the next sync creates its fleet.
          </Empty>
        }
      />
    </Card>
  );
}
