import type { ReactNode } from 'react';
import type { ClusterView, NewClusterView } from '#api';
import { Button } from '../../kit/button';
import { Snippet } from '../../kit/snippet';
import { Status } from '../../kit/status';
import { Time } from '../../kit/time';

export function LastReport({ reportedAt }: ClusterView): ReactNode {
  return reportedAt ? <Time at={reportedAt} /> : <Status state="unknown">Never</Status>;
}

export function SyncSteps(props: { cluster: NewClusterView; close: () => void }): ReactNode {
  const { name, token } = props.cluster;
  const command = `TIDEGATE_URL=${location.origin} tidegate operators sync --cluster ${name} --token-file token`;
  return (
    <>
      <p>
        Put this in the file <code>token</code>, where the cluster's kubeconfig is. It is shown only
        now.
      </p>
      <Snippet label="token" text={token} />
      <p>Then keep this running there:</p>
      <Snippet label="sync command" text={command} />
      <div className="dialog-actions">
        <Button tone="primary" onClick={props.close}>
          Done
        </Button>
      </div>
    </>
  );
}
