import * as Primitive from '@radix-ui/react-dialog';
import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button, IconButton, type Look } from './button';

interface DialogProps {
  title: string;
  /** Without it, the dialog cannot be dismissed. */
  onClose?: () => void;
  isWide?: boolean;
  children: ReactNode;
}

export function Dialog({ title, onClose, isWide, children }: DialogProps): ReactNode {
  const [opener] = useState(document.activeElement as HTMLElement | null);

  function returnFocus(event: Event): void {
    event.preventDefault();
    // The change may have taken its own button away.
    const target = opener?.isConnected ? opener : document.getElementById('content');
    target?.focus({ preventScroll: true });
  }

  return (
    <Primitive.Root open onOpenChange={() => onClose?.()}>
      <Primitive.Portal>
        <Primitive.Overlay className="overlay">
          <Primitive.Content
            className={isWide ? 'dialog wide' : 'dialog'}
            aria-describedby={undefined}
            // A stray click must not throw away what was typed.
            onInteractOutside={(event) => event.preventDefault()}
            onCloseAutoFocus={returnFocus}
          >
            <Primitive.Title>{title}</Primitive.Title>
            {children}
            {onClose && <IconButton label="Close" icon={X} onClick={onClose} />}
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

export interface OpenerProps extends Look {
  label: string;
  /** Where several buttons have one label, what tells them apart for a screen reader. */
  subject?: string;
  title?: string;
  isWide?: boolean;
}

/** A button whose dialog starts afresh each time that it opens. */
export function DialogButton(
  props: OpenerProps & { children: (close: () => void) => ReactNode },
): ReactNode {
  const { label, subject, title = label, isWide, children, ...look } = props;
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button
        {...look}
        aria-haspopup="dialog"
        aria-label={subject && `${label} ${subject}`}
        onClick={() => setOpen(true)}
      >
        {label}
      </Button>
      {isOpen && (
        <Dialog title={title} onClose={close} isWide={isWide}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}
