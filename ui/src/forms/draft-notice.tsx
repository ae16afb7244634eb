import type { ReactNode } from 'react';
import { Button } from '../kit/button';
import { Notice } from '../kit/notice';
import type { Draft } from '../session/drafts';

const BEHIND = 'Someone has saved since you began. Settle that first.';

/** Why a draft cannot be saved as it stands, if it cannot. */
export function draftRefusal(
  draft: Pick<Draft<unknown>, 'isDirty' | 'isBehind'>,
): string | undefined {
  if (draft.isBehind) return BEHIND;
  return draft.isDirty ? undefined : 'Nothing has changed.';
}

/** Shows what is saved now, beside an edit that started from something older. */
export function DraftConflict<Value>(props: { draft: Draft<Value>; saved: Value }): ReactNode {
  const { draft, saved } = props;
  if (!draft.isBehind) return null;
  const actions = (
    <>
      <Button onClick={draft.discard}>Discard my edit</Button>
      <Button onClick={() => draft.rebase()}>Keep my edit</Button>
    </>
  );
  return (
    <Notice tone="warn" title="Someone saved this while you were editing" actions={actions} isAlert>
      Saving yours replaces theirs, which is:
      <pre className="code-block" tabIndex={0}>
        {JSON.stringify(saved, null, 2)}
      </pre>
    </Notice>
  );
}
