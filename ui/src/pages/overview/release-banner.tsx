import type { ReactNode } from 'react';
import type { Page, ReleaseView } from '#api';
import { useRead } from '../../api/reads';
import { LinkButton } from '../../kit/button';
import { Notice } from '../../kit/notice';
import { Acknowledge, describeCounts } from '../releases/release-parts';

export function ReleaseBanner(): ReactNode {
  const [release] = useRead<Page<ReleaseView>>('/releases', { limit: 1 }).data?.items ?? [];
  if (!release || release.acknowledged) return null;
  const actions = (
    <>
      <LinkButton to="/releases">See what breaks</LinkButton>
      <Acknowledge release={release} />
    </>
  );
  return (
    <Notice tone="active" title={`New collector version: ${release.version}`} actions={actions}>
      {describeCounts(release)} {release.sample && 'This is a sample, made up for the demo.'}
    </Notice>
  );
}
