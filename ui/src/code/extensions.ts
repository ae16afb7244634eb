import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { toml } from '@codemirror/legacy-modes/mode/toml';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, highlightSpecialChars, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { STYLE_NONCE } from '../nonce';

const COLOURS = HighlightStyle.define([
  { tag: [tags.propertyName, tags.heading], color: 'var(--code-key)' },
  { tag: [tags.string, tags.content], color: 'var(--code-string)' },
  { tag: [tags.number, tags.atom, tags.labelName, tags.keyword], color: 'var(--code-literal)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

/** What every view of a config has. */
export function reading(label: string, agentType?: string, numbers?: string[]): Extension {
  return [
    EditorView.cspNonce.of(STYLE_NONCE),
    EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
    EditorView.lineWrapping,
    lineNumbers(numbers && { formatNumber: (line) => numbers[line - 1] ?? numbers.at(-1) ?? '' }),
    highlightSpecialChars(),
    syntaxHighlighting(COLOURS),
    agentType === 'telegraf' ? StreamLanguage.define(toml) : yaml(),
  ];
}

export const READ_ONLY: Extension = [EditorState.readOnly.of(true), EditorView.editable.of(false)];
