import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReleaseDetailView } from '#api';
import { withQuery } from '../../api/client';
import { useRead } from '../../api/reads';
import { useSegment } from '../../kit/address';
import { LinkButton } from '../../kit/button';
import { Loaded } from '../../kit/loaded';
import { PageHeader } from '../../kit/page-header';
import { Status } from '../../kit/status';
import { Changes } from './entries';
import { Acknowledge, describeCounts, releasePath, SampleNotice } from './release-parts';
import { SnippetCard } from './snippet-card';

export function ReleasePage(): ReactNode {
  const key = { distribution: useSegment('distribution'), version: useSegment('version') };
  return (
    <Loaded read={useRead<ReleaseDetailView>(releasePath(key))} page="Release">
      {(release) => (
        <>
          <Header release={release} />
          <SampleNotice sample={release.sample} />
          <Changes {...release} />
          <SnippetCard {...release} />
        </>
      )}
    </Loaded>
  );
}

function Header({ release }: { release: ReleaseDetailView }): ReactNode {
  const { distribution, version, url, acknowledgedBy } = release;
  const badge = acknowledgedBy && (
    <Status state="acknowledged" isBadge>
      Acknowledged by {acknowledgedBy}
    </Status>
  );
  return (
    <PageHeader
      title={`${distribution} ${version}`}
      trail={[['/releases/all', 'Releases']]}
      badges={badge}
      lede={describeCounts(release)}
    >
      {url?.startsWith('http') && (
        <LinkButton to={url} opens="tab" tone="quiet" icon={ExternalLink}>
          Release notes
        </LinkButton>
      )}
      {!acknowledgedBy && <Acknowledge release={release} />}
      <LinkButton to={withQuery('/releases', { to: version })} tone="primary">
        See what breaks
      </LinkButton>
    </PageHeader>
  );
}
