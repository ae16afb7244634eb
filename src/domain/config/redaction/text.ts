import type { Span } from '../source.js';
import { matchesOf, tailOf } from './mask.js';
import { isHarmlessValue, isSecretHeader, isSecretName } from './names.js';
import { pairSpans } from './pairs.js';
import { blankReferences, literalParts } from './references.js';
import { credentialSpans, tokenSpans } from './shapes.js';

/** Most values are a number or a short name, and no rule could match them. */
const WORTH_A_LOOK = /[\s=@"'%]|[\w-]{16}|\.[a-z]{3}\/|[_.-][\w+/=.-]{16}|eyJ/;

/** A call that scrubs telemetry spells out what secrets look like, and what to write instead. */
const SCRUBBING_CALL = /\breplace\w{0,16}!?\(.*/g;

const SECRET_DEFAULT = /\$\{(?:env:)?(\w{1,80}):-([^{}]*)(?=\})/g;
const SPACED_SETTING = /^[ \t#]*([\w.-]{2,80})[ \t]+((?:[^\s=:]|:\S).*)/gm;
/** Fluent Bit's `Header NAME VALUE`. */
const SPACED_HEADER = /^[ \t#]*header[ \t]+([\w-]{2,80})[ \t]+(\S.*)/gim;
const BLOCK_OPENER = /^([ \t-]*)([\w.][\w.-]{1,80}):[ \t]*(?:[|>][+-]?[ \t]*)?\r?\n/gm;

/** The secrets in free text, found by their shape or by the name in front of them. */
export function secretSpans(text: string): Span[] {
  if (!WORTH_A_LOOK.test(text) && !text.includes(':-')) return [];
  const view = blankReferences(text);
  const prose = view.replace(SCRUBBING_CALL, (call) => ' '.repeat(call.length));
  const spans = [...tokenSpans(view), ...credentialSpans(prose), ...pairSpans(prose)];
  for (const match of matchesOf(SECRET_DEFAULT, text)) {
    const [, name = '', fallback = ''] = match;
    if (holdsSecret(name, fallback)) spans.push(tailOf(match, fallback));
  }
  return spans.flatMap((span) => literalParts(view, span));
}

/** The secrets in a file that is not a plain YAML mapping, such as TOML or Fluent Bit classic. */
export function lineSpans(text: string): Span[] {
  const spans = indentedValues(text);
  for (const match of matchesOf(SPACED_SETTING, text)) {
    const [line, name = '', rest = ''] = match;
    const value = rest.trimEnd();
    const isRemark = line.trimStart().startsWith('#') && /\s/.test(value);
    const { start } = tailOf(match, rest);
    if (holdsSecret(name, value) && !isRemark) spans.push({ start, end: start + value.length });
  }
  for (const match of matchesOf(SPACED_HEADER, text)) {
    const [, name = '', value = ''] = match;
    const credential = value.replace(/^(?:Bearer|Basic) +/, '');
    if (isSecretHeader(name)) spans.push(tailOf(match, credential));
  }
  const view = blankReferences(text);
  return [...spans.flatMap((span) => literalParts(view, span)), ...secretSpans(text)];
}

/** The lines indented under a secret name that has no value on its own line. */
function indentedValues(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: opener, 1: indent = '', 2: name = '', index } of matchesOf(BLOCK_OPENER, text)) {
    if (!isSecretName(name) || index < (spans.at(-1)?.end ?? 0)) continue;
    const line = /(?:\s*\n)?([ \t]*)(\S.*)/y;
    line.lastIndex = index + opener.length;
    for (let match = line.exec(text); match; match = line.exec(text)) {
      const [, lineIndent = '', content = ''] = match;
      const isItem = lineIndent.length === indent.length && content.startsWith('- ');
      if (lineIndent.length <= indent.length && !isItem) break;
      spans.push(tailOf(match, content));
    }
  }
  return spans;
}

function holdsSecret(name: string, value: string): boolean {
  return isSecretName(name) && !isHarmlessValue(name, value);
}
