import { useQueryClient } from '@tanstack/react-query';
import { createContext, useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { Button, type Look } from './button';
import { Dialog } from './dialog';
import { toast } from './toasts';

export interface OpenerProps extends Look {
  label: string;
  /** Where several buttons have one label, what tells them apart for a screen reader. */
  subject?: string;
  title?: string;
  /** What the dialog decides on, unless its title says all of that. */
  about?: string;
  isWide?: boolean;
}

const OVERTAKEN = 'This has changed since you opened it. Look at the page again before you decide.';

/** Why the open dialog may no longer make its change. */
export const ObjectionContext = createContext<string | undefined>(undefined);

/**
 * A button whose dialog starts afresh each time that it opens. The page stays live behind it, so the
 * dialog objects once it would decide on something else, or the button could no longer open it.
 */
export function DialogButton(
  props: OpenerProps & { children: (close: () => void) => ReactNode },
): ReactNode {
  const { label, subject, title = label, about = title, isWide, children, ...look } = props;
  const [opened, setOpened] = useState<{ title: string; about: string; page: string }>();
  const close = (): void => setOpened(undefined);
  useNoticeOfLoss(opened);
  return (
    <>
      <Button
        {...look}
        aria-haspopup="dialog"
        aria-label={subject && `${label} ${subject}`}
        onClick={() => setOpened({ title, about, page: location.pathname })}
      >
        {label}
      </Button>
      {opened && (
        <Dialog title={opened.title} onClose={close} isWide={isWide}>
          <ObjectionContext value={opened.about === about ? look.refusal : OVERTAKEN}>
            {children(close)}
          </ObjectionContext>
        </Dialog>
      )}
    </>
  );
}

/** Says why an open dialog is gone, if news took its button away rather than the user. */
function useNoticeOfLoss(opened: { title: string; page: string } | undefined): void {
  const client = useQueryClient();
  const tell = useEffectEvent(() => {
    if (opened?.page !== location.pathname || client.isMutating() > 0) return;
    toast(`“${opened.title}” was closed, since things have moved on.`);
  });
  useEffect(() => () => tell(), []);
}
