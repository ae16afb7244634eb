import type { ReactNode } from 'react';
import type { ClusterView, InstallView } from '#api';
import { Card, Chips } from '../../kit/card';
import { Status } from '../../kit/status';
import { Table, type Column } from '../../kit/table';
import { number } from '../../text';
import { InstallButtons } from './install-buttons';

interface Row {
  crd: string;
  version: string;
  isStorage: boolean;
  observed: ClusterView['crds'][number] | undefined;
  holders: InstallView[];
}

const COLUMNS: Column<Row>[] = [
  { name: 'CRD', cell: ({ crd }) => crd },
  { name: 'Version', cell: ({ version }) => <code>{version}</code> },
  { name: 'Stored', cell: (row) => <Storage {...row} /> },
  { name: 'Objects', kind: 'number', cell: (row) => row.isStorage && objectsOf(row) },
  {
    name: 'Held by',
    kind: 'wide',
    cell: ({ holders }) => (
      <Chips items={holders.map((each) => `${each.namespace}: ${each.package} ${each.version}`)} />
    ),
  },
];

function objectsOf({ observed }: Row): string {
  const objects = observed?.objects ?? null;
  return objects === null ? 'Unknown' : number(objects);
}

function Storage({ version, isStorage, observed }: Row): ReactNode {
  if (!observed) return <Status state="unknown">Not reported</Status>;
  if (isStorage) return 'Yes';
  const isLeft = observed.storedVersions.includes(version);
  return isLeft ? <Status state="warning">Not yet migrated</Status> : 'No';
}

/** Which controller holds which of an API's versions. */
export function ApiCard({ cluster, api }: { cluster: ClusterView; api: InstallView }): ReactNode {
  const rows = api.provides.flatMap(({ crd, served, storage }) =>
    served.map((version) => ({
      crd,
      version,
      isStorage: version === storage,
      observed: cluster.crds.find(({ name }) => name === crd),
      holders: cluster.installs.filter(({ requires }) =>
        requires.some((each) => each.crd === crd && each.version === version),
      ),
    })),
  );
  const title = `API ${api.package} ${api.version}`;
  return (
    <Card
      title={title}
      hint={<Status state={api.state} />}
      actions={<InstallButtons cluster={cluster} install={api} />}
      isFlush
    >
      <Table
        label={title}
        columns={COLUMNS}
        rows={rows}
        keyOf={(row) => `${row.crd}/${row.version}`}
        empty={null}
      />
    </Card>
  );
}
