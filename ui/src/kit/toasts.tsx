import { useSyncExternalStore, type ReactNode } from 'react';
import { createPortal } from 'react-dom';

const SHOWN_MS = 6000;

const listeners = new Set<() => void>();
let message = '';
let timer: number | undefined;

function show(text: string): void {
  message = text;
  for (const listener of listeners) listener();
}

/** One line that passes. It replaces the one before. */
export function toast(text: string): void {
  show(text);
  clearTimeout(timer);
  timer = window.setTimeout(() => show(''), SHOWN_MS);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function Toasts(): ReactNode {
  const text = useSyncExternalStore(subscribe, () => message);
  return createPortal(
    <div className="toasts" role="status" aria-live="polite">
      {text && <p>{text}</p>}
    </div>,
    document.body,
  );
}
