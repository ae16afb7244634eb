import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ConfigView, VersionSummaryView } from '#api';
import { path } from '../../api/client';
import { usePaged, useRead } from '../../api/reads';
import { Card } from '../../kit/card';
import { Status } from '../../kit/status';
import { PagedTable } from '../../kit/table';
import { Time } from '../../kit/time';
import { configPath } from '../../parts/links';
import { shortId } from '../../text';

/** All versions of the config or bundle that this one belongs to. */
export function History({ version }: { version: VersionSummaryView }): ReactNode {
  const address = configPath(version);
  const deployed = useRead<ConfigView>(address).data?.deployed;
  const link = ({ id, name }: VersionSummaryView): ReactNode => (
    <>
      <Link to={path`/versions/${id}`}>
        {name}@{shortId(id)}
      </Link>{' '}
      {id === deployed && (
        <Status state="deployed" isBadge>
          The default
        </Status>
      )}
    </>
  );
  return (
    <Card title="Versions" isFlush>
      <PagedTable
        label="Versions"
        paging={usePaged<VersionSummaryView>(`${address}/versions`, {}, 10)}
        keyOf={({ id }) => id}
        columns={[
          { name: 'Version', cell: link },
          { name: 'What changed', kind: 'wide', cell: ({ message }) => message },
          { name: 'Author', cell: ({ author }) => author },
          { name: 'Saved', cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
        empty={null}
      />
    </Card>
  );
}
