import * as Primitive from '@radix-ui/react-dialog';
import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { IconButton } from './button';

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
