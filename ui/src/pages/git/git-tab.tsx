import { GitBranch, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GitStatusView, GitSyncView } from '#api';
import { Card, Facts } from '../../kit/card';
import { ActionButton } from '../../kit/change-form';
import { Empty, Loaded } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { signOf } from '../../kit/status';
import { Time } from '../../kit/time';
import { Revision, useGitStatus } from '../../parts/git';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';
import { FindingsCard } from './findings-card';
import { LinkedFleets } from './linked-fleets';

type Source = NonNullable<GitStatusView['source']>;

export function GitTab(): ReactNode {
  return (
    <Loaded read={useGitStatus()}>
      {(status) => (
        <>
          {status.source ? <Syncing status={status} source={status.source} /> : <Off />}
          {(status.source || status.fleets.length > 0) && <LinkedFleets {...status} />}
        </>
      )}
    </Loaded>
  );
}

function Off(): ReactNode {
  return (
    <Card>
      <Empty icon={GitBranch} title="Git is off">
        To manage fleets from files in a repository, set <code>gitops.url</code> in the server’s
        settings, or start it with <code>--gitops-dir</code>. A merged change then rolls out in
        waves.
      </Empty>
    </Card>
  );
}

function Syncing({ status, source }: { status: GitStatusView; source: Source }): ReactNode {
  const { errors, warnings, refusedRevision } = status;
  const refused = refusedRevision && (
    <>
      Revision <Revision id={refusedRevision} /> was refused, and changed nothing
    </>
  );
  return (
    <>
      <Verdict {...status} />
      <FindingsCard title="Errors" hint={refused} state="error" findings={errors} />
      <div className="columns">
        <Synced {...status} />
        <SourceCard source={source} lastAttemptAt={status.lastAttemptAt} />
      </div>
      <FindingsCard
        title="Warnings"
        hint="As of the last sync that succeeded"
        state="warning"
        findings={warnings}
      />
    </>
  );
}

function Verdict(status: GitStatusView): ReactNode {
  const { state, warnings } = status;
  const { tone, word } = signOf(state === 'ok' ? 'synced' : state);
  const sync = (
    <ActionButton<GitSyncView>
      icon={RefreshCw}
      refusal={useRefusal('operate')}
      request={{ method: 'POST', path: '/gitops/actions/sync' }}
      done={describeOutcome}
    >
      Sync now
    </ActionButton>
  );
  const isQualified = state === 'ok' && warnings.length > 0;
  return (
    <Notice tone={isQualified ? 'warn' : tone} title={word} actions={sync}>
      {describeState(status)}
    </Notice>
  );
}

function describeState({ state, revision, warnings }: GitStatusView): string {
  if (state === 'pending') return 'The first sync has yet to finish.';
  if (state === 'failing') {
    const meanwhile = revision ? 'The synced commit goes on serving.' : 'Nothing is synced yet.';
    return `The last sync changed nothing. ${meanwhile}`;
  }
  if (warnings.length === 0) return 'The newest revision is accepted.';
  return `The newest revision is accepted, with ${counted(warnings.length, 'warning')}.`;
}

function describeOutcome({ finished, errors }: GitSyncView): string {
  if (!finished) return 'The sync is still under way. This page will show its result.';
  if (errors.length === 0) return 'The sync succeeded.';
  return `The sync failed with ${counted(errors.length, 'error')}, and changed nothing.`;
}

function Synced({ revision, commit, lastSuccessAt }: GitStatusView): ReactNode {
  return (
    <Card title="Synced commit">
      {revision === null ? (
        <p className="hint">None yet.</p>
      ) : (
        <Facts
          facts={{
            Revision: <Revision id={revision} />,
            Subject: commit?.subject,
            Author: commit?.author,
            Committed: commit && <Time at={commit.time} isExact />,
            'Last synced': lastSuccessAt && <Time at={lastSuccessAt} />,
          }}
        />
      )}
    </Card>
  );
}

function SourceCard(props: { source: Source; lastAttemptAt: string | null }): ReactNode {
  const { url, branch, path, dir, interval, webhook } = props.source;
  const folder = dir ?? (path === '.' ? null : path);
  return (
    <Card title="Source">
      <Facts
        facts={{
          Repository: url && <code>{url}</code>,
          Branch: url && (branch ? <code>{branch}</code> : 'The repository’s default'),
          Folder: folder && <code>{folder}</code>,
          Syncs: webhook ? `Every ${interval}, and on a push` : `Every ${interval}`,
          'Last tried': props.lastAttemptAt && <Time at={props.lastAttemptAt} />,
        }}
      />
    </Card>
  );
}
