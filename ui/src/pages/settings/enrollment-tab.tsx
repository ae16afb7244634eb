import { KeyRound, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { EnrollmentTokenView, NewEnrollmentTokenView, Page } from '#api';
import { usePaged, useRead } from '../../api/reads';
import { Button } from '../../kit/button';
import { Card, Chips, pairsOf } from '../../kit/card';
import { DialogButton } from '../../kit/dialog-button';
import { Empty } from '../../kit/loaded';
import { PagedTable, type Column } from '../../kit/table';
import { ConnectionSteps, EnrollmentTokenForm } from '../../parts/token-form';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';
import { tokenColumns } from './token-columns';

const LIST = '/enrollment-tokens';

const COLUMNS: Column<EnrollmentTokenView>[] = [
  { name: 'Name', cell: ({ name }) => <strong>{name}</strong> },
  { name: 'Labels', cell: ({ labels }) => <Chips items={pairsOf(labels)} /> },
  ...tokenColumns({ list: LIST, effect: (id) => <Disconnections id={id} /> }),
];

export function EnrollmentTab(): ReactNode {
  const action = (
    <DialogButton
      label="New token"
      title="New enrollment token"
      tone="primary"
      icon={Plus}
      refusal={useRefusal('administer')}
      isWide
    >
      {(close) => <NewToken close={close} />}
    </DialogButton>
  );
  return (
    <Card
      title="Enrollment tokens"
      hint="Agents connect with one of these"
      actions={action}
      isFlush
    >
      <PagedTable
        label="Enrollment tokens"
        paging={usePaged<EnrollmentTokenView>(LIST)}
        columns={COLUMNS}
        keyOf={({ id }) => id}
        empty={<Empty icon={KeyRound} title="No tokens yet" />}
      />
    </Card>
  );
}

function NewToken({ close }: { close: () => void }): ReactNode {
  const [token, setToken] = useState<NewEnrollmentTokenView>();
  if (!token) return <EnrollmentTokenForm close={close} onDone={setToken} />;
  return (
    <>
      <ConnectionSteps token={token} />
      <div className="dialog-actions">
        <Button tone="primary" onClick={close}>
          Done
        </Button>
      </div>
    </>
  );
}

function Disconnections({ id }: { id: string }): ReactNode {
  const query = { enrollmentToken: id, online: true, limit: 1 };
  const total = useRead<Page<unknown>>('/agents', query).data?.total;
  return (
    <>
      This at once disconnects{' '}
      <strong>{total === undefined ? 'its agents' : counted(total, 'agent')}</strong>. They keep
      their configs, and need another token to return.
    </>
  );
}
