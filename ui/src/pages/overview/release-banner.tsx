import type { ReactNode } from 'react';
import { LinkButton } from '../../kit/button';
import { Notice } from '../../kit/notice';
import { Acknowledge, describeCounts, useDistributionsOf } from '../releases/release-parts';

export function ReleaseBanner(): ReactNode {
  const releases = useDistributionsOf();
  const [release] = releases;
  // All distributions share the changelogs, so one review answers for the version.
  if (!release || releases.some(({ acknowledged }) => acknowledged)) return null;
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
