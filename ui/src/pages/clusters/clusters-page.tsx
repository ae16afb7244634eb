import { Network, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, Outlet } from 'react-router';
import type { ClusterView, NewClusterView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { Card } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { CheckField, NAME_RULE, TextField } from '../../kit/fields';
import { Empty } from '../../kit/loaded';
import { PageHeader, Tabs, type Place } from '../../kit/page-header';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { useRefusal } from '../../session/user';
import { LastReport, SyncSteps } from './sync';

const PLACES: Place[] = [
  ['/clusters', 'Clusters'],
  ['/clusters/-/catalog', 'Catalog'],
];

const COLUMNS: Column<ClusterView>[] = [
  { name: 'Name', cell: ({ name }) => <Link to={path`/clusters/${name}`}>{name}</Link> },
  { name: 'APIs', kind: 'number', cell: (cluster) => countOf(cluster, 'api') },
  { name: 'Controllers', kind: 'number', cell: (cluster) => countOf(cluster, 'controller') },
  { name: 'Last report', cell: (cluster) => <LastReport {...cluster} /> },
  { name: 'State', cell: (cluster) => <Standing {...cluster} /> },
];

function countOf({ installs }: ClusterView, kind: string): number {
  return installs.filter((install) => install.kind === kind).length;
}

function Standing({ installs, problems, proposal }: ClusterView): ReactNode {
  if (proposal) return <Status state="running">A plan is running</Status>;
  const isAmiss = problems.length > 0 || installs.some(({ state }) => state === 'failed');
  return isAmiss && <Status state="failed">Needs attention</Status>;
}

export function ClustersPage(): ReactNode {
  return (
    <>
      <PageHeader
        title="Clusters"
        lede="Teams run their own versions of a Kubernetes operator, on one API for the whole cluster."
      />
      <Tabs label="Clusters" places={PLACES} />
      <Outlet />
    </>
  );
}

export function ClusterListTab(): ReactNode {
  const action = (
    <DialogButton
      label="New cluster"
      tone="primary"
      icon={Plus}
      refusal={useRefusal('administer')}
      isWide
    >
      {(close) => <NewCluster close={close} />}
    </DialogButton>
  );
  return (
    <Card title="Kubernetes clusters" actions={action} isFlush>
      <PagedTable
        label="Clusters"
        paging={usePaged<ClusterView>('/clusters')}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={
          <Empty icon={Network} title="No clusters yet">
            Register one, and run sync there. Tidegate never gets its credentials.
          </Empty>
        }
      />
    </Card>
  );
}

function NewCluster({ close }: { close: () => void }): ReactNode {
  const [name, setName] = useState('');
  const [approval, setApproval] = useState(false);
  const [created, setCreated] = useState<NewClusterView>();
  if (created) return <SyncSteps cluster={created} close={close} />;
  return (
    <ChangeForm<NewClusterView>
      request={{ method: 'POST', path: '/clusters', body: { name, approval } }}
      verb="Create cluster"
      staysOpen
      close={close}
      onDone={setCreated}
    >
      <TextField label="Name" value={name} onChange={setName} {...NAME_RULE} />
      <CheckField label="Plans need approval" value={approval} onChange={setApproval} />
    </ChangeForm>
  );
}
