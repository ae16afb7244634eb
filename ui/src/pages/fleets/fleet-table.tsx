import { Boxes, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetView } from '#api';
import { usePaged } from '../../api/reads';
import { LinkButton, type Look } from '../../kit/button';
import { Empty } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { GitMark, Revision } from '../../parts/git';
import { FleetLink, VersionLink } from '../../parts/links';
import { useRefusal } from '../../session/user';
import { number } from '../../text';

const COLUMNS: Column<FleetView>[] = [
  { name: 'Fleet', cell: (fleet) => <Name {...fleet} /> },
  { name: 'Serves', kind: 'minor', cell: (fleet) => <Defaults {...fleet} /> },
  { name: 'Agents', kind: 'number', cell: ({ stats }) => number(stats.agents) },
  { name: 'Online', kind: 'number', cell: ({ stats }) => number(stats.online) },
  { name: 'Healthy', kind: 'number', cell: ({ stats }) => number(stats.healthy) },
  { name: 'In sync', kind: 'number', cell: ({ stats }) => number(stats.inSync) },
  {
    name: 'Failing',
    kind: 'number',
    cell: ({ stats }) =>
      stats.failing > 0 ? <Status state="failed">{number(stats.failing)}</Status> : 0,
  },
];

export function FleetTable({ limit }: { limit: number }): ReactNode {
  return (
    <PagedTable
      label="Fleets"
      paging={usePaged<FleetView>('/fleets', {}, limit)}
      columns={COLUMNS}
      keyOf={({ name }) => name}
      empty={
        <Empty icon={Boxes} title="No fleets yet">
          A fleet holds configs, and decides which agents get them.
        </Empty>
      }
    />
  );
}

function Name({ name, git }: FleetView): ReactNode {
  return (
    <span className="actions">
      <FleetLink name={name} />
      {git && (
        <>
          <GitMark link={git} isBadge />
          <span className="hint path">
            {git.file} at <Revision id={git.revision} />
          </span>
        </>
      )}
    </span>
  );
}

function Defaults({ defaults }: FleetView): ReactNode {
  const versions = Object.values(defaults);
  if (versions.length === 0) return <span className="hint">Nothing</span>;
  return (
    <span className="actions">
      {versions.map((id) => (
        <VersionLink key={id} id={id} />
      ))}
    </span>
  );
}

export function NewFleetButton({ tone }: Pick<Look, 'tone'>): ReactNode {
  return (
    <LinkButton to="/fleets/-/new" tone={tone} icon={Plus} refusal={useRefusal('administer')}>
      New fleet
    </LinkButton>
  );
}
