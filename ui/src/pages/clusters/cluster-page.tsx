import { Package, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ClusterView, InstallView, ProposalSummaryView } from '#api';
import { path } from '../../api/client';
import { usePaged, useRead } from '../../api/reads';
import { useSegment } from '../../kit/address';
import { Card, Chips } from '../../kit/card';
import { DialogButton } from '../../kit/dialog-button';
import { Empty, Loaded } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { PageHeader } from '../../kit/page-header';
import { Status } from '../../kit/status';
import { Pager, Table, type Column } from '../../kit/table';
import { ProposalList } from '../../parts/proposal-list';
import { ApiCard } from './api-card';
import { ClusterSettings } from './cluster-settings';
import { InstallButtons, usePlanRefusal } from './install-buttons';
import { PlanForm } from './plan-form';
import { LastReport } from './sync';

export function ClusterPage(): ReactNode {
  const read = useRead<ClusterView>(path`/clusters/${useSegment('name')}`);
  return (
    <Loaded read={read} page="Cluster">
      {(cluster) => <Cluster key={cluster.name} cluster={cluster} />}
    </Loaded>
  );
}

function Cluster({ cluster }: { cluster: ClusterView }): ReactNode {
  const { name, installs, problems, reportedAt } = cluster;
  const refusal = usePlanRefusal(cluster, 'controller');
  return (
    <>
      <PageHeader
        title={name}
        trail={[['/clusters', 'Clusters']]}
        lede={
          <>
            Last report of its sync: <LastReport {...cluster} />
          </>
        }
      >
        <DialogButton
          label="Install"
          title={`Install in ${name}`}
          tone="primary"
          icon={Plus}
          refusal={refusal}
        >
          {(close) => <PlanForm cluster={name} action="install" close={close} />}
        </DialogButton>
      </PageHeader>
      {!reportedAt && (
        <Notice tone="warn">
          No plan can run until <code>tidegate operators sync --cluster {name}</code> does.
        </Notice>
      )}
      {problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}
        </Notice>
      ))}
      {installs
        .filter(({ kind }) => kind === 'api')
        .map((api) => (
          <ApiCard key={api.package} cluster={cluster} api={api} />
        ))}
      <Controllers cluster={cluster} />
      <Plans cluster={name} />
      <ClusterSettings {...cluster} />
    </>
  );
}

function Controllers({ cluster }: { cluster: ClusterView }): ReactNode {
  const columns: Column<InstallView>[] = [
    { name: 'Namespace', cell: ({ namespace }) => <strong>{namespace}</strong> },
    { name: 'Package', cell: (install) => install.package },
    { name: 'Version', cell: ({ version }) => version },
    { name: 'State', cell: ({ state }) => <Status state={state} /> },
    {
      name: 'Requires',
      cell: ({ requires }) => (
        <Chips items={requires.map(({ crd, version }) => `${crd}/${version}`)} />
      ),
    },
    {
      name: 'Actions',
      kind: 'actions',
      cell: (install) => (
        <div className="actions">
          <InstallButtons {...{ cluster, install }} />
        </div>
      ),
    },
  ];
  return (
    <Card title="Controllers" hint="Each serves one namespace" isFlush>
      <Table
        label="Controllers"
        columns={columns}
        rows={cluster.installs.filter(({ kind }) => kind === 'controller')}
        keyOf={(install) => `${install.namespace}/${install.package}`}
        empty={<Empty icon={Package} title="No controllers yet" />}
      />
    </Card>
  );
}

function Plans({ cluster }: { cluster: string }): ReactNode {
  const paging = usePaged<ProposalSummaryView>('/proposals', { cluster }, 5);
  return (
    <Card title="Plans" isFlush>
      <Loaded read={paging.read}>
        {({ items }) =>
          items.length > 0 ? <ProposalList proposals={items} /> : <Empty title="None yet" />
        }
      </Loaded>
      <Pager paging={paging} />
    </Card>
  );
}
