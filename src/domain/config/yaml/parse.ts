import { CST, Composer, Lexer, Parser, isScalar, type Document, type ParsedNode } from 'yaml';
import type { Span } from '../source.js';
import { TolerantLexer } from './tolerant-lexer.js';
import { YamlProblem, tooDeep } from './tree.js';

interface Parsed {
  contents: ParsedNode | null;
  comments: Span[];
}

type ErrorPlace = number | number[] | { offset: number };

/** The parser's stack also holds the document and the scalar in hand. */
const STACK_OVERHEAD = 2;

const CAUSES_WITHOUT_TEXT: Partial<Record<string, string>> = {
  BAD_DIRECTIVE: 'Invalid % directive',
  BAD_DQ_ESCAPE: 'Invalid escape sequence',
  BAD_SCALAR_START: 'A value without quotes starts with a reserved character',
  TAG_RESOLVE_FAILED: 'A value without quotes starts with "!", and is no valid tag',
};

/** Parses one YAML document with the library, or throws the first YamlProblem. */
export function parseYaml(source: string, maxDepth: number): Parsed {
  try {
    return parseLexemes(source, new Lexer().lex(source), maxDepth);
  } catch (strictProblem) {
    if (!isSyntaxProblem(strictProblem)) throw strictProblem;
    try {
      return parseLexemes(source, new TolerantLexer().lex(source), maxDepth);
    } catch (problem) {
      // The strict reading stops near an unclosed quote; the tolerant one runs on past it.
      throw isSyntaxProblem(problem) ? strictProblem : problem;
    }
  }
}

function isSyntaxProblem(error: unknown): boolean {
  return error instanceof YamlProblem && ['yaml_syntax', 'tab_indentation'].includes(error.code);
}

function parseLexemes(source: string, lexemes: Iterable<string>, maxDepth: number): Parsed {
  const comments: Span[] = [];
  // The library's own search for duplicate keys is quadratic.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
  let firstProblem: YamlProblem | undefined;
  // Left alone, the composer builds an Error for every mistake, and a file can hold millions.
  const onError = (place: ErrorPlace, code: string, message: string, warning?: boolean): void => {
    if (!warning) firstProblem ??= explain(source, offsetOf(place), code, message);
  };
  Object.assign(composer, { onError });

  let first: Document.Parsed | undefined;
  for (const document of composer.compose(tokensOf(lexemes, comments, maxDepth))) {
    if (first && !isBlank(document.contents)) throw secondDocument(document);
    for (const { pos, code, message } of document.errors) onError(pos, code, message);
    if (firstProblem) throw firstProblem;
    first ??= document;
  }
  if (firstProblem) throw firstProblem;
  return { contents: first?.contents ?? null, comments };
}

/** Feeds the parser by hand, to stop at the depth limit before anything recurses. */
function* tokensOf(
  lexemes: Iterable<string>,
  comments: Span[],
  maxDepth: number,
): Generator<CST.Token> {
  const parser = new Parser();
  let inScalar = false;
  for (const lexeme of lexemes) {
    if (!inScalar && lexeme.startsWith('#')) {
      comments.push({ start: parser.offset, end: parser.offset + lexeme.length });
    }
    inScalar = lexeme === CST.SCALAR;
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (parser.stack.length > maxDepth + STACK_OVERHEAD) throw tooDeep(parser.offset, maxDepth);
  }
  yield* parser.end();
}

function offsetOf(place: ErrorPlace): number {
  if (typeof place === 'number') return place;
  return Array.isArray(place) ? (place[0] ?? 0) : place.offset;
}

function isBlank(contents: ParsedNode | null): boolean {
  return contents === null || (isScalar(contents) && contents.range[0] === contents.range[1]);
}

function secondDocument(document: Document.Parsed): YamlProblem {
  const message =
    'starts a second YAML document, which the agent would ignore. ' +
    'Join the two, or save them as a bundle.';
  return new YamlProblem('multiple_documents', document.range[0], message);
}

/** Words a library error for people; undefined where Go's YAML reader has no objection. */
function explain(
  source: string,
  offset: number,
  code: string,
  message: string,
): YamlProblem | undefined {
  if (message.startsWith('Comments must be separated')) return undefined;
  if (code === 'BAD_DQ_ESCAPE' && source.startsWith("\\'", offset)) return undefined;

  const [, unclosed] = /^Missing closing (["'])/.exec(message) ?? [];
  if (unclosed) {
    const problem = 'opens a quote that is never closed. Close it.';
    return new YamlProblem('yaml_syntax', source.lastIndexOf(unclosed, offset - 1), problem);
  }
  const lineStart = offset === 0 ? 0 : source.lastIndexOf('\n', offset - 1) + 1;
  const [line = ''] = source.slice(lineStart).split('\n', 1);
  if (code === 'TAB_AS_INDENT' || /^ *\t/.test(line)) {
    const problem = 'is indented with a tab, which YAML forbids. Indent with spaces.';
    return new YamlProblem('tab_indentation', lineStart + line.indexOf('\t'), problem);
  }
  const problem = `is not valid YAML: ${causeOf(code, message)}. ${remedyFor(source, offset, code)}`;
  return new YamlProblem('yaml_syntax', offset, problem);
}

/** Some of the library's messages quote the file, which may hold a secret. */
function causeOf(code: string, message: string): string {
  const [cause = ''] = message.split(/: "|: \S+$/, 1);
  return CAUSES_WITHOUT_TEXT[code] ?? cause.slice(0, 160);
}

function remedyFor(source: string, offset: number, code: string): string {
  if (source.startsWith('${', offset - 1)) {
    return 'Inside brackets or braces, put quotes around a ${…} reference.';
  }
  if (code === 'BAD_DQ_ESCAPE') return 'Double the backslash, or use single quotes.';
  return 'Check the indentation, quotes and brackets on this line and the one before.';
}
