import { KeyRound, Pencil, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { UserView } from '#api';
import { path, type Tagged } from '../../api/client';
import { useRead } from '../../api/reads';
import { useSegment } from '../../kit/address';
import { Card } from '../../kit/card';
import { ChangeForm, ConfirmButton } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { CheckField } from '../../kit/fields';
import { Loaded } from '../../kit/loaded';
import { PageHeader } from '../../kit/page-header';
import { AuditTable } from '../../parts/audit-table';
import { useRefusal } from '../../session/user';
import { ApiTokens } from './api-tokens';
import { ProviderCard, UserRole } from './user-facts';
import { PasswordField, RoleField } from './user-fields';

export function UserPage(): ReactNode {
  const name = useSegment('name');
  return (
    <Loaded read={useRead<Tagged<UserView>>(path`/users/${name}`)} page="User">
      {(user) => (
        <>
          <PageHeader
            title={name}
            trail={[['/settings/users', 'Users']]}
            badges={
              <span className="badge">
                <UserRole {...user} />
              </span>
            }
          >
            <Actions user={user} />
          </PageHeader>
          {user.source === 'oidc' && <ProviderCard {...user} />}
          <ApiTokens user={name} />
          <Card title="What they did" isFlush>
            <AuditTable query={{ actor: name }} limit={10} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

function Actions({ user }: { user: Tagged<UserView> }): ReactNode {
  const navigate = useNavigate();
  const refusal = useRefusal('administer');
  const isLocal = user.source === 'local';
  const editRefusal = isLocal ? refusal : 'The identity provider decides this.';
  return (
    <>
      <DialogButton label="Change role" icon={Pencil} refusal={editRefusal}>
        {(close) => <RoleForm user={user} close={close} />}
      </DialogButton>
      <DialogButton label="Set password" icon={KeyRound} refusal={editRefusal}>
        {(close) => <PasswordForm user={user} close={close} />}
      </DialogButton>
      <ConfirmButton
        label="Delete"
        tone="danger"
        icon={Trash2}
        refusal={refusal}
        request={{ method: 'DELETE', path: path`/users/${user.name}` }}
        done="The user is deleted."
        onDone={() => void navigate('/settings/users')}
      >
        <p>This ends all sign-ins and API tokens of {user.name}, and their ownership of fleets.</p>
        {!isLocal && <p>They can sign in again for as long as the identity provider lets them.</p>}
      </ConfirmButton>
    </>
  );
}

interface FormProps {
  user: Tagged<UserView>;
  close: () => void;
}

function RoleForm({ user, close }: FormProps): ReactNode {
  const [role, setRole] = useState(user.role);
  return (
    <ChangeForm
      request={{ method: 'PATCH', path: path`/users/${user.name}`, body: { role } }}
      verb="Save"
      done="Saved."
      close={close}
    >
      <RoleField value={role} onChange={setRole} />
    </ChangeForm>
  );
}

function PasswordForm({ user, close }: FormProps): ReactNode {
  const [password, setPassword] = useState('');
  const [removes, setRemoves] = useState(false);
  const body = { password: removes ? null : password };
  return (
    <ChangeForm
      request={{ method: 'PATCH', path: path`/users/${user.name}`, body }}
      verb={removes ? 'Remove password' : 'Set password'}
      done="Saved."
      close={close}
    >
      {!removes && (
        <PasswordField
          hint="At least 8 characters. Sign-ins with the old password end."
          value={password}
          onChange={setPassword}
          required
        />
      )}
      <CheckField
        label="No password: sign in with API tokens only"
        value={removes}
        onChange={setRemoves}
      />
    </ChangeForm>
  );
}
