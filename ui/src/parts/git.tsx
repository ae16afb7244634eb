import type { ReactNode } from 'react';
import type { GitLinkView, GitStatusView } from '#api';
import { useRead, type Read } from '../api/reads';
import { LinkButton } from '../kit/button';
import { Notice } from '../kit/notice';
import { Status } from '../kit/status';

export const GIT_PAGE = '/settings/git';

export function useGitStatus(): Read<GitStatusView> {
  return useRead('/gitops');
}

export function GitMark({ link, isBadge }: { link: GitLinkView; isBadge?: boolean }): ReactNode {
  return <Status state={link.orphaned ? 'orphaned' : 'from_git'} isBadge={isBadge} />;
}

/** A commit's id is cut short. That of a folder's files, such as `files-1a2b…`, is short already. */
export function Revision({ id }: { id: string }): ReactNode {
  return <code title={id}>{/^[\da-f]+$/.test(id) ? id.slice(0, 12) : id}</code>;
}

export function SyncFailure(): ReactNode {
  const status = useGitStatus().data;
  if (status?.state !== 'failing') return null;
  const action = <LinkButton to={GIT_PAGE}>See the errors</LinkButton>;
  return (
    <Notice tone="bad" title="The sync from Git is failing" actions={action}>
      {status.error}
    </Notice>
  );
}
