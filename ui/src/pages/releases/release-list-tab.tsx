import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ReleaseView } from '#api';
import { usePaged } from '../../api/reads';
import { Card } from '../../kit/card';
import { Empty } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { Time } from '../../kit/time';
import { releasePath } from './release-parts';

const orUnknown = (count: number | null): ReactNode => count ?? <Status state="unknown" />;

const COLUMNS: Column<ReleaseView>[] = [
  {
    name: 'Version',
    cell: (release) => (
      <>
        <Link to={releasePath(release)}>{release.version}</Link>{' '}
        {release.newest && <span className="badge">Newest</span>}
      </>
    ),
  },
  { name: 'Distribution', cell: ({ distribution }) => distribution },
  {
    name: 'Published',
    kind: 'minor',
    cell: ({ publishedAt }) => publishedAt && <Time at={publishedAt} />,
  },
  { name: 'Breaking', kind: 'number', cell: ({ breakingCount }) => orUnknown(breakingCount) },
  {
    name: 'Deprecations',
    kind: 'number',
    cell: ({ deprecationCount }) => orUnknown(deprecationCount),
  },
  {
    name: 'Acknowledged',
    cell: ({ acknowledgedBy }) =>
      acknowledgedBy && <Status state="acknowledged">{acknowledgedBy}</Status>,
  },
];

export function ReleaseListTab(): ReactNode {
  return (
    <Card isFlush>
      <PagedTable
        label="Releases"
        paging={usePaged<ReleaseView>('/releases')}
        columns={COLUMNS}
        keyOf={releasePath}
        empty={<Empty title="No release is known" />}
      />
    </Card>
  );
}
