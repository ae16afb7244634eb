import { MergeView, unifiedMergeView } from '@codemirror/merge';
import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { READ_ONLY, reading } from './extensions';
import { sidesOf, type Side, type Sides } from './sides';

interface TextDiffProps {
  label: string;
  /** A unified diff, in place of the two texts. */
  patch?: string;
  before?: string;
  after?: string;
}

const SIDE_BY_SIDE_FROM_PX = 720;

/** Side by side where there is room, and else one above the other. */
export function TextDiff({ label, patch, before = '', after = '' }: TextDiffProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const [isWide, setWide] = useState<boolean>();

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      setWide((entry?.contentRect.width ?? 0) >= SIDE_BY_SIDE_FROM_PX);
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (isWide === undefined || !frame.current) return;
    const sides: Sides = patch ? sidesOf(patch) : [{ text: before }, { text: after }];
    const view = (isWide ? sideBySide : unified)(frame.current, label, sides);
    return () => view.destroy();
  }, [isWide, label, patch, before, after]);

  return <div ref={frame} className="code diff" />;
}

function sideBySide(parent: Element, label: string, [before, after]: Sides): MergeView {
  return new MergeView({
    parent,
    a: { doc: before.text, extensions: showing(before, `${label}, before`) },
    b: { doc: after.text, extensions: showing(after, `${label}, after`) },
    collapseUnchanged: foldingOf(after),
  });
}

function unified(parent: Element, label: string, [before, after]: Sides): EditorView {
  const changes = unifiedMergeView({
    original: before.text,
    mergeControls: false,
    collapseUnchanged: foldingOf(after),
  });
  return new EditorView({ parent, doc: after.text, extensions: [showing(after, label), changes] });
}

function showing({ numbers }: Side, label: string): Extension {
  return [reading(label, undefined, numbers), READ_ONLY];
}

/** An excerpt has left out what is unchanged already. */
function foldingOf({ numbers }: Side): { margin: number } | undefined {
  return numbers ? undefined : { margin: 3 };
}
