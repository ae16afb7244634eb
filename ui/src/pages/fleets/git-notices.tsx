import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { GitLinkView } from '#api';
import { Notice } from '../../kit/notice';
import { GIT_PAGE, Revision, SyncFailure, useGitStatus } from '../../parts/git';
import { DetachButton } from '../git/detach-button';
import { FindingsCard } from '../git/findings-card';

export function GitOrigin({ file, revision, orphaned }: GitLinkView): ReactNode {
  return (
    <>
      {orphaned ? 'It came' : 'It comes'} from <code className="path">{file}</code> in{' '}
      <Link to={GIT_PAGE}>Git</Link>, last changed by <Revision id={revision} />.
    </>
  );
}

/** Where a fleet is not what Git declares, and why. */
export function GitNotices({ fleet, link }: { fleet: string; link: GitLinkView }): ReactNode {
  const status = useGitStatus().data;
  const detach = <DetachButton fleet={fleet} />;
  if (link.orphaned) {
    return (
      <Notice tone="warn" title="This fleet is no longer in Git" actions={detach}>
        It goes on serving, and can be changed here. Restore its file, delete it, or detach it.
      </Notice>
    );
  }
  if (status?.state === 'off') {
    return (
      <Notice tone="warn" title="Git is off on this server" actions={detach}>
        No commit reaches this fleet. Detach it to change it here.
      </Notice>
    );
  }
  return (
    <>
      <SyncFailure />
      <FindingsCard
        title="Warnings from Git"
        hint="About this fleet’s file, as of the last sync that succeeded"
        state="warning"
        findings={status?.warnings.filter(({ file }) => file === link.file) ?? []}
      />
    </>
  );
}
