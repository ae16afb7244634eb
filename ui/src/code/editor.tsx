import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { lintGutter, setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { Annotation, type Text } from '@codemirror/state';
import { EditorView, keymap } from '@codemirror/view';
import { useEffect, useEffectEvent, useImperativeHandle, useRef } from 'react';
import type { ReactNode, Ref } from 'react';
import type { Finding } from '#api';
import { READ_ONLY, reading } from './extensions';

export type Mark = Finding & { severity: 'error' | 'info' };

export interface EditorHandle {
  goTo: (line: number) => void;
}

interface EditorProps {
  label: string;
  text: string;
  agentType?: string;
  marks?: Mark[];
  /** Without it, the text can only be read. */
  onChange?: (text: string) => void;
  ref?: Ref<EditorHandle>;
}

const FROM_OUTSIDE = Annotation.define<true>();

// Left to replace a coloured selection, Chromium writes a style attribute, which our policy forbids.
const TYPING_OVER = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== 'insertText' || !data || view.state.selection.main.empty) return false;
    const manner = { userEvent: 'input.type', scrollIntoView: true };
    view.dispatch(view.state.replaceSelection(data), manner);
    return true;
  },
});

// Tab is left to the page, so that the keyboard cannot get caught in the editor.
const EDITING = [
  history(),
  lintGutter(),
  TYPING_OVER,
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
];

export function Editor({ label, text, agentType, marks, onChange, ref }: EditorProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const isEditable = onChange !== undefined;
  const currentText = useEffectEvent(() => text);
  // CodeMirror holds every line end as \n. A file that came with \r\n keeps them.
  const report = useEffectEvent((doc: Text) => {
    onChange?.(doc.sliceString(0, doc.length, text.includes('\r\n') ? '\r\n' : '\n'));
  });

  useEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      const isTyped = !transactions.some((each) => each.annotation(FROM_OUTSIDE));
      if (docChanged && isTyped) report(state.doc);
    });
    const editor = new EditorView({
      parent: frame.current ?? undefined,
      doc: currentText(),
      extensions: [reading(label, agentType), isEditable ? [EDITING, listener] : READ_ONLY],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label, agentType, isEditable]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.eq(editor.state.toText(text))) return;
    const changes = { from: 0, to: editor.state.doc.length, insert: text };
    editor.dispatch({ changes, annotations: FROM_OUTSIDE.of(true) });
  }, [text]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !marks) return;
    const diagnostics = marks.map((mark) => diagnosticOf(editor.state.doc, mark));
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
  }, [marks]);

  useImperativeHandle(ref, () => ({
    goTo(line) {
      if (!view.current) return;
      const { doc } = view.current.state;
      const anchor = doc.line(Math.min(line, doc.lines)).from;
      view.current.dispatch({ selection: { anchor }, scrollIntoView: true });
      view.current.focus();
    },
  }));

  return <div ref={frame} className={isEditable ? 'code editable' : 'code'} />;
}

function diagnosticOf(doc: Text, { line = 1, column = 1, severity, message }: Mark): Diagnostic {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return { from: Math.min(from + column - 1, to), to, severity, message };
}
