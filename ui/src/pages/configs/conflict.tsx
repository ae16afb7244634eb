import { useState, type ReactNode } from 'react';
import type { VersionView } from '#api';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { Notice } from '../../kit/notice';
import { VersionDiff } from '../../parts/diffs';
import { useVersion } from '../../parts/links';
import type { Draft } from '../../session/drafts';

interface ConflictProps<Value> {
  draft: Draft<Value>;
  latest: VersionView;
}

export function textOf({ files }: VersionView): string {
  return files[0]?.body ?? '';
}

/** Shows what someone else saved during an edit, and the ways to go on. */
export function Conflict<Value extends { body: string }>(props: ConflictProps<Value>): ReactNode {
  const { draft, latest } = props;
  const base = useVersion(draft.base).data;
  const [clash, setClash] = useState<string>();

  async function merge(origin: VersionView): Promise<void> {
    const { mergeEdits } = await import('../../code/merge');
    const body = mergeEdits(textOf(origin), draft.value.body, textOf(latest));
    if (body === undefined) setClash(latest.id);
    else draft.rebase({ ...draft.value, body });
  }

  const actions = (
    <>
      {clash !== latest.id && (
        <Button tone="primary" isBusy={!base} onClick={() => base && void merge(base)}>
          Merge both
        </Button>
      )}
      <Button onClick={() => draft.rebase()}>Keep only mine</Button>
      <Button onClick={draft.discard}>Discard mine</Button>
    </>
  );
  return (
    <>
      <Notice
        tone="warn"
        title={`${latest.author} saved a newer version`}
        actions={actions}
        isAlert
      >
        {clash === latest.id
          ? 'You both changed the same lines. Copy what you need of theirs, then keep yours.'
          : 'Your edit started before it, so saving yours as it is would undo theirs.'}
      </Notice>
      <Card title="Their change" hint={latest.message} isFlush>
        <VersionDiff from={draft.base} to={latest.id} />
      </Card>
    </>
  );
}
