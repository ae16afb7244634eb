import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Role, UserView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { Card } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { TextField } from '../../kit/fields';
import { PagedTable, type Column } from '../../kit/table';
import { Time } from '../../kit/time';
import { useRefusal } from '../../session/user';
import { FirstGroups, sourceOf, UserRole } from './user-facts';
import { PasswordField, RoleField } from './user-fields';

const COLUMNS: Column<UserView>[] = [
  { name: 'User', cell: ({ name }) => <Link to={path`/settings/users/${name}`}>{name}</Link> },
  { name: 'Role', cell: (user) => <UserRole {...user} /> },
  { name: 'Source', cell: sourceOf },
  { name: 'Groups', kind: 'minor', cell: (user) => <FirstGroups {...user} /> },
  { name: 'Created', kind: 'minor', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function UsersTab(): ReactNode {
  const action = (
    <DialogButton label="New user" tone="primary" icon={Plus} refusal={useRefusal('administer')}>
      {(close) => <NewUser close={close} />}
    </DialogButton>
  );
  return (
    <Card title="Users" hint="Each user’s page has their API tokens" actions={action} isFlush>
      <PagedTable
        label="Users"
        paging={usePaged<UserView>('/users')}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={null}
      />
    </Card>
  );
}

function NewUser({ close }: { close: () => void }): ReactNode {
  const [name, setName] = useState('');
  const [role, setRole] = useState<Role>('viewer');
  const [password, setPassword] = useState('');
  const body = { name: name.trim(), role, password: password || undefined };
  return (
    <ChangeForm
      request={{ method: 'POST', path: '/users', body }}
      verb="Create user"
      done="Created."
      close={close}
    >
      <TextField label="Name" value={name} onChange={setName} required />
      <RoleField value={role} onChange={setRole} />
      <PasswordField
        hint="At least 8 characters. A program needs none, only a token."
        value={password}
        onChange={setPassword}
      />
    </ChangeForm>
  );
}
