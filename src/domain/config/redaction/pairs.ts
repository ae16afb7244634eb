import type { Span } from '../source.js';
import { isHarmlessValue, isSecretName } from './names.js';

const NAME =
  /(?<![\w.-])([\w.-]{2,80})(\\?["']?[ \t]*(?:=(?![=~])|:(?=[ \t"'\\\r\n]|(?<=["']:))))[ \t]*/g;
const QUERY_NAME = /^(?:key|sig|code|(?:x-\w+-)?signature)$/i;
const STARTS_LINE = /(?<=^[ \t#;"'-]{0,120})/my;

/** Group 1 opens the value and group 2 is its content. An unclosed value runs to the end. */
const ENCLOSED = [
  /("""|''')([^]*?)(?=\1|$)/y,
  /(\\")(.*?)(?=\\"|$)/my,
  /(")((?:[^"\\\n\r]|\\.)*)/y,
  /(')((?:[^'\n\r]|'')*)/y,
  /(\[\s{0,200}["'])([^]*?)(?=["'][\s,]{0,200}\]|$)/y,
  /(\{)([^{}\n]*)(?=\};)/y,
];
const REST_OF_LINE = /()(.*?)(?=[ \t]#|$)/my;
const QUERY_VALUE = /()([^\s&#"']*)/y;
const WORD =
  /((?:(?:Bearer|Basic|Splunk|[\w-]{0,16}(?:Token|Key)) )?)(.*?)(?=\s|\\?["']|[;,&](?:\s|$|[\w .-]{1,40}=)|$)/y;

/** `password=\S+` describes secrets, and `token=$1` or `token=%s` has none yet. */
const PATTERN = /^(?:\\+[sSwWd]|\([?[.\\]|\[(?:\^|\w-\w)|\.[*+]|\$+\{?\d\}?$|%s$)/;
const PLAIN_WORD = /^[A-Z]?[a-z]+[.:]?$/;

/** The values of secret names in free text: `a=b`, `a: b`, `"a": "b"` and URL queries. */
export function pairSpans(text: string): Span[] {
  const spans: Span[] = [];
  NAME.lastIndex = 0;
  for (let match = NAME.exec(text); match; match = NAME.exec(text)) {
    const value = secretAfter(match, text);
    if (!value) continue;
    const content = text.slice(value.start, value.end);
    if (!isHarmlessValue(match[1] ?? '', content) && !PATTERN.test(content)) spans.push(value);
    NAME.lastIndex = Math.max(NAME.lastIndex, value.end);
  }
  return spans;
}

function secretAfter(match: RegExpExecArray, text: string): Span | undefined {
  const [written, name = '', separator = ''] = match;
  const inQuery = separator === '=' && /[?&]/.test(text.charAt(match.index - 1));
  if (!isSecretName(name) && !(inQuery && QUERY_NAME.test(name))) return undefined;

  const start = match.index + written.length;
  if (inQuery) return read(QUERY_VALUE, text, start);
  for (const pattern of ENCLOSED) {
    const value = read(pattern, text, start);
    if (value) return value;
  }
  if (separator === '=' && written.endsWith('=')) return read(WORD, text, start);
  STARTS_LINE.lastIndex = match.index;
  return STARTS_LINE.test(text) ? setting(text, start) : wordInProse(name, text, start);
}

/** A setting on a line of its own, unless the line documents it: "token: The token to send". */
function setting(text: string, start: number): Span | undefined {
  const value = read(REST_OF_LINE, text, start);
  if (!value) return undefined;
  const content = text.slice(value.start, value.end).trimEnd();
  const isValue = !/^(?:The |An? |Your |[|>][+-]?$|[{[]$|\{ ?[\w.-]+ ?=)/.test(content);
  return isValue ? { start, end: start + content.length } : undefined;
}

/** Errors chain their causes with colons, as in "fetching token: connection refused". */
function wordInProse(name: string, text: string, start: number): Span | undefined {
  const word = read(WORD, text, start);
  if (!word || word.start > start || !PLAIN_WORD.test(text.slice(start, word.end))) return word;
  const sentenceGoesOn = /^ [\w"/]/.test(text.slice(word.end, word.end + 2));
  return /pass/i.test(name) && !sentenceGoesOn ? word : undefined;
}

function read(pattern: RegExp, text: string, offset: number): Span | undefined {
  pattern.lastIndex = offset;
  const match = pattern.exec(text);
  if (!match) return undefined;
  return { start: offset + (match[1]?.length ?? 0), end: offset + match[0].length };
}
