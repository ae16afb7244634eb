import { Copy } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { IconButton } from './button';
import { toast } from './toasts';

/** Text to take elsewhere. */
export function Snippet({ label, text }: { label: string; text: string }): ReactNode {
  const block = useRef<HTMLPreElement>(null);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      toast('Copied.');
    } catch {
      // Browsers have no clipboard for pages that came over plain HTTP.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      toast('The text is selected. Copy it with your keyboard or menu.');
    }
  }

  return (
    <div className="snippet">
      <pre ref={block} className="code-block" role="group" aria-label={label} tabIndex={0}>
        {text}
      </pre>
      <IconButton label={`Copy ${label}`} icon={Copy} onClick={() => void copy()} />
    </div>
  );
}
