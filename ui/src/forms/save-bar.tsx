import type { ReactNode } from 'react';
import { Button } from '../kit/button';
import { ErrorNotice } from '../kit/notice';
import type { Change } from '../api/changes';
import type { Draft } from '../session/drafts';

interface SaveBarProps {
  verb: string;
  draft: Pick<Draft<unknown>, 'isDirty' | 'discard'>;
  change: Change;
  refusal: string | undefined;
  children?: ReactNode;
}

/** The foot of a form whose edits are kept as a draft. */
export function SaveBar({ verb, draft, change, refusal, children }: SaveBarProps): ReactNode {
  return (
    <>
      <ErrorNotice error={change.error} />
      <div className="save-bar">
        {children}
        <Button type="submit" tone="primary" refusal={refusal} isBusy={change.isBusy}>
          {verb}
        </Button>
        {draft.isDirty && <Button onClick={draft.discard}>Discard edits</Button>}
      </div>
    </>
  );
}
