import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { ClusterView, NewClusterView } from '#api';
import { path } from '../../api/client';
import { Card } from '../../kit/card';
import { ChangeForm, ConfirmButton } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';
import { SyncSteps } from './sync';

export function ClusterSettings({ name, approval, installs }: ClusterView): ReactNode {
  const navigate = useNavigate();
  const refusal = useRefusal('administer');
  const resource = path`/clusters/${name}`;
  return (
    <Card title="Settings" hint={approval ? 'Plans wait for another user' : 'Plans start at once'}>
      <div className="actions">
        <ConfirmButton
          label={`Turn approval ${approval ? 'off' : 'on'}`}
          refusal={refusal}
          request={{ method: 'PATCH', path: resource, body: { approval: !approval } }}
          done="Saved."
        >
          <p>
            {approval
              ? 'Another admin has to approve this. Plans then start at once.'
              : 'Each plan then waits for another user, and so does turning this off.'}
          </p>
        </ConfirmButton>
        <DialogButton label="Renew token" refusal={refusal} isWide>
          {(close) => <Renewal resource={resource} close={close} />}
        </DialogButton>
        <ConfirmButton
          label="Delete cluster"
          tone="danger"
          refusal={refusal}
          about={`${installs.length} installs`}
          request={{ method: 'DELETE', path: resource, body: { force: installs.length > 0 } }}
          onDone={() => void navigate('/clusters')}
        >
          <p>
            Tidegate forgets the cluster and its{' '}
            <strong>{counted(installs.length, 'install')}</strong>. What runs there stays, but
            nothing renews its certificates any more.
          </p>
        </ConfirmButton>
      </div>
    </Card>
  );
}

function Renewal({ resource, close }: { resource: string; close: () => void }): ReactNode {
  const [renewed, setRenewed] = useState<NewClusterView>();
  if (renewed) return <SyncSteps cluster={renewed} close={close} />;
  return (
    <ChangeForm<NewClusterView>
      request={{ method: 'POST', path: `${resource}/actions/renew-token` }}
      verb="Renew token"
      staysOpen
      close={close}
      onDone={setRenewed}
    >
      <p>The present token stops working at once, and its sync exits.</p>
    </ChangeForm>
  );
}
