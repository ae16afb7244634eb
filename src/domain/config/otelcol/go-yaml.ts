import { CST } from 'yaml';
import type { Finding } from '../finding.js';
import { locatorFor } from '../source.js';
import { TolerantLexer } from '../yaml/tolerant-lexer.js';

interface Token {
  type: CST.TokenType | 'plain' | 'block' | 'remark' | null;
  text: string;
  offset: number;
  inFlow: boolean;
  /** The last token before it that is no white space. */
  follows: Token['type'];
  /** The white space before it on its line, if there is nothing else. */
  indent: number | undefined;
  /** The indent of the last line with a key or a dash. */
  blockIndent: number;
}

interface Quirk {
  code?: string;
  /** Continues "Line N …". */
  problem: string;
  isAt(token: Token, source: string): boolean;
}

const MARKERS = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);
const COMMENT_LOOKAHEAD = 512;
/** A comment on the line of one of these is a `remark`, which later lines do not continue. */
const BEFORE_REMARK = new Set<Token['type']>(['plain', 'map-value-ind']);

/** Valid YAML 1.2 that Go's reader refuses or reads otherwise. Each holds only where it is sure. */
const QUIRKS: Quirk[] = [
  {
    code: 'tab_indentation',
    problem: 'starts with a tab, which the collector refuses even on an empty line. Remove it.',
    isAt: isRefusedTab,
  },
  {
    problem: 'names a YAML version other than 1.1, which the collector refuses. Remove the line.',
    isAt: ({ type, text }) => type === 'directive-line' && /^%YAML\s+(?!\s|1\.1\b)/.test(text),
  },
  {
    problem: 'escapes a slash, which the collector refuses. Remove the backslash.',
    isAt: ({ type, text }) =>
      type === 'double-quoted-scalar' && text.replaceAll('\\\\', '').includes('\\/'),
  },
  {
    problem: 'has a colon that the collector takes as part of the key. Put a space after it.',
    isAt: ({ type, text, offset, inFlow }, source) =>
      type === 'plain' &&
      inFlow &&
      /^:[,[\]{}]/.test(source.slice(offset + text.length, offset + text.length + 2)),
  },
  {
    problem: 'has a "?" inside brackets or braces, which the collector refuses. Quote that text.',
    isAt: ({ type, text, inFlow }) => type === 'plain' && inFlow && text.includes('?', 1),
  },
  {
    problem: 'has an anchor that the collector refuses. Use only letters, digits, "_" and "-".',
    isAt: ({ type, text }) => type === 'anchor' && /^&[\w-]*[^\w:-]/.test(text),
  },
  {
    code: 'invalid_character',
    problem: 'holds an invisible character that ends the line for the collector. Remove it.',
    isAt: ({ type, text, inFlow }) =>
      (type === 'comment' && /[\x85\u2028\u2029] *[^\s#\x85]/.test(text)) ||
      (type === 'plain' && !inFlow && /[\x85\u2028\u2029][^\s#\x85]/.test(text)),
  },
];

/** Why the collector would not read a file that is sound YAML. */
export function goYamlProblem(body: string): Finding | undefined {
  const source = forLibrary(body);
  for (const token of tokensOf(source)) {
    const quirk = QUIRKS.find((each) => each.isAt(token, source));
    if (!quirk) continue;
    const position = locatorFor(body)(token.offset);
    const message = `Line ${position.line} ${quirk.problem}`;
    return { code: quirk.code ?? 'yaml_syntax', message, ...position };
  }
  return undefined;
}

/** The text as `readYaml` gives it to the library, with the same offsets. */
export function forLibrary(body: string): string {
  return body.replace(/\r(?!\n)/g, '\n').replace(/^\uFEFF/, '\n');
}

/** Go's reader skips some tabs while it looks for the end of a comment or of a scalar. */
function isRefusedTab(token: Token, source: string): boolean {
  const { type, text, offset, inFlow, follows } = token;
  if (type !== 'space' || inFlow || token.indent === undefined || !text.includes('\t'))
    return false;
  if (follows === 'plain') return token.indent + text.indexOf('\t') <= token.blockIndent;
  if (follows !== 'comment') return true;
  return !source
    .slice(offset, offset + COMMENT_LOOKAHEAD)
    .trimStart()
    .startsWith('#');
}

function* tokensOf(source: string): Generator<Token> {
  let offset = 0;
  let flowDepth = 0;
  let follows: Token['type'] = null;
  let scalarType: 'plain' | 'block' = 'plain';
  let isScalar = false;
  let margin = 0;
  let isInMargin = true;
  let blockIndent = 0;
  for (const text of new TolerantLexer().lex(source)) {
    if (!isScalar && MARKERS.has(text)) {
      isScalar = text === CST.SCALAR;
      continue;
    }
    const type: Token['type'] = isScalar ? scalarType : CST.tokenType(text);
    const inFlow = flowDepth > 0;
    const indent = isInMargin ? margin : undefined;
    yield { type, text, offset, inFlow, follows, indent, blockIndent };

    if (text.endsWith('\n')) [margin, isInMargin] = [0, true];
    else if (type !== 'space') isInMargin = false;
    else if (isInMargin) margin += text.length;
    if (!inFlow && (type === 'map-value-ind' || type === 'seq-item-ind')) blockIndent = margin;
    if (type === 'flow-map-start' || type === 'flow-seq-start') flowDepth++;
    if (type === 'flow-map-end' || type === 'flow-seq-end') flowDepth--;
    if (type === 'block-scalar-header') scalarType = 'block';
    if (type === 'block') scalarType = 'plain';
    const isRemark: boolean =
      type === 'comment' && indent === undefined && BEFORE_REMARK.has(follows);
    if (isRemark) follows = 'remark';
    else if (type !== 'space' && type !== 'newline' && text !== '') follows = type;
    isScalar = false;
    offset += text.length;
  }
}
