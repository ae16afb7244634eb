import type { ReactNode } from 'react';
import type { ApiTokenView } from '#api';
import { path } from '../../api/client';
import { ConfirmButton } from '../../kit/change-form';
import { Status } from '../../kit/status';
import type { Column } from '../../kit/table';
import { Time, useNow } from '../../kit/time';
import { useTokenRefusal } from '../../session/user';

interface RevokeProps {
  /** The address of the token's list. */
  list: string;
  /** The user of an API token. */
  holder?: string;
  /** What revoking it does. */
  effect: (id: string) => ReactNode;
}

/** The columns after its name that both kinds of token have. */
export function tokenColumns(revoke: RevokeProps): Column<ApiTokenView>[] {
  return [
    { name: 'State', cell: (token) => <TokenState {...token} /> },
    { name: 'Created', kind: 'minor', cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      name: 'Expires',
      kind: 'minor',
      cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'Never'),
    },
    {
      name: 'Actions',
      kind: 'actions',
      cell: (token) => !token.revokedAt && <Revoke {...token} {...revoke} />,
    },
  ];
}

function TokenState({ revokedAt, expiresAt }: ApiTokenView): ReactNode {
  const now = useNow(30_000);
  if (revokedAt) return <Status state="revoked" />;
  return <Status state={expiresAt && Date.parse(expiresAt) <= now ? 'expired' : 'active'} />;
}

function Revoke({ id, name, list, holder, effect }: ApiTokenView & RevokeProps): ReactNode {
  return (
    <ConfirmButton
      label="Revoke"
      subject={name}
      title={`Revoke ${name}`}
      tone="danger"
      refusal={useTokenRefusal(holder)}
      request={{ method: 'DELETE', path: list + path`/${id}` }}
      done="The token is revoked."
    >
      <p>{effect(id)} This cannot be undone.</p>
    </ConfirmButton>
  );
}
