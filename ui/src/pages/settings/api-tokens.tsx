import { KeyRound, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ApiTokenView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { TextField } from '../../kit/fields';
import { Empty } from '../../kit/loaded';
import { Snippet } from '../../kit/snippet';
import { PagedTable } from '../../kit/table';
import { ExpiryField, instantOf } from '../../parts/token-form';
import { useTokenRefusal } from '../../session/user';
import { tokenColumns } from './token-columns';

const REVOKING =
  'Programs that use this token are refused from now on, and sign-ins made with it end.';

export function ApiTokens({ user }: { user: string }): ReactNode {
  const list = path`/users/${user}/tokens`;
  const action = (
    <DialogButton
      label="New token"
      title="New API token"
      icon={Plus}
      refusal={useTokenRefusal(user)}
    >
      {(close) => <NewToken list={list} close={close} />}
    </DialogButton>
  );
  return (
    <Card title="API tokens" hint="For the CLI and for programs" actions={action} isFlush>
      <PagedTable
        label="API tokens"
        paging={usePaged<ApiTokenView>(list)}
        columns={[
          { name: 'Name', cell: ({ name }) => <strong>{name}</strong> },
          ...tokenColumns({ list, holder: user, effect: () => REVOKING }),
        ]}
        keyOf={({ id }) => id}
        empty={<Empty icon={KeyRound} title="No tokens" />}
      />
    </Card>
  );
}

function NewToken({ list, close }: { list: string; close: () => void }): ReactNode {
  const [name, setName] = useState('');
  const [expiry, setExpiry] = useState('');
  const [secret, setSecret] = useState<string>();
  if (secret) {
    return (
      <>
        <p>Copy it now. Tidegate keeps only its hash.</p>
        <Snippet label="token" text={secret} />
        <p>To use it in the CLI, run this and paste it:</p>
        <Snippet label="command" text={`tidegate login --url ${location.origin}`} />
        <div className="dialog-actions">
          <Button tone="primary" onClick={close}>
            Done
          </Button>
        </div>
      </>
    );
  }
  return (
    <ChangeForm<{ token: string }>
      request={{ method: 'POST', path: list, body: { name, expiresAt: instantOf(expiry) } }}
      verb="Create token"
      onDone={({ token }) => setSecret(token)}
      close={close}
      staysOpen
    >
      <TextField label="Name" value={name} onChange={setName} required />
      <ExpiryField value={expiry} onChange={setExpiry} />
    </ChangeForm>
  );
}
