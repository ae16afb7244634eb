import { Flag, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { FlagView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { LinkButton } from '../../kit/button';
import { Card, Chips } from '../../kit/card';
import { Empty } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { Time } from '../../kit/time';
import { useEditRefusal } from '../../session/git-refusal';
import { flagPath, FlagSwitch } from './flag-actions';
import { useFleet } from './use-fleet';

const COLUMNS: Column<FlagView>[] = [
  { name: 'Flag', cell: (flag) => <Link to={flagPath(flag)}>{flag.name}</Link> },
  { name: 'State', cell: ({ enabled }) => <Status state={enabled ? 'enabled' : 'disabled'} /> },
  {
    name: 'Variants',
    cell: ({ variants }) => (
      <Chips items={variants.map(({ name, weight = 100 }) => `${name} ${weight}%`)} />
    ),
  },
  { name: 'Priority', kind: 'number', cell: ({ priority }) => priority },
  {
    name: 'Changed',
    kind: 'minor',
    cell: ({ updatedBy, updatedAt }) => (
      <>
        {updatedBy}, <Time at={updatedAt} />
      </>
    ),
  },
  { name: 'Actions', kind: 'actions', cell: (flag) => <FlagSwitch flag={flag} /> },
];

export function FlagsTab(): ReactNode {
  const { name } = useFleet();
  const list = path`/fleets/${name}/flags`;
  const action = (
    <LinkButton to={`${list}/-/new`} icon={Plus} refusal={useEditRefusal('operate', name)}>
      New flag
    </LinkButton>
  );
  return (
    <Card title="Flags" actions={action} isFlush>
      <PagedTable
        label="Flags"
        paging={usePaged<FlagView>(list)}
        columns={COLUMNS}
        keyOf={(flag) => flag.name}
        empty={
          <Empty icon={Flag} title="No flags">
            A flag gives some members another version than the default, by selector or by share.
          </Empty>
        }
      />
    </Card>
  );
}
