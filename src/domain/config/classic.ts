import type { Finding } from './finding.js';
import { assertNoLoneReturn } from './line-breaks.js';
import { withoutMarker } from './opening.js';
import type { Report } from './report.js';
import { YamlProblem, findingOf, type YamlMap, type YamlScalar } from './yaml/tree.js';

export interface ClassicDocument {
  /** A key for each section, as often as it occurs, over a mapping of its settings. */
  root: YamlMap;
  /** The offsets of the `@INCLUDE` lines. */
  includes: number[];
}

const BOM_MESSAGE =
  'The file starts with a byte-order mark, and Fluent Bit does not start on a classic config ' +
  'that has one. Save it as UTF-8 without the mark.';

/** Reads Fluent Bit's classic format. Slips that leave the meaning plain go to the report. */
export function readClassic(body: string, report: Report): ClassicDocument | { error: Finding } {
  const reader = new ClassicReader(report);
  let offset = body.startsWith('\uFEFF') ? 1 : 0;
  if (offset > 0) {
    report.note('byte_order_mark', { path: '', offset }, () => BOM_MESSAGE);
  }
  try {
    assertNoLoneReturn(body);
    for (const line of withoutMarker(body).slice(offset).split('\n')) {
      reader.read(line.endsWith('\r') ? line.slice(0, -1) : line, offset);
      offset += line.length + 1;
    }
  } catch (problem) {
    if (!(problem instanceof YamlProblem)) throw problem;
    return { error: findingOf(problem, body) };
  }
  return reader.document;
}

class ClassicReader {
  readonly document: ClassicDocument = {
    root: { kind: 'map', start: 0, entries: [] },
    includes: [],
  };
  private readonly report: Report;
  private section: YamlMap | undefined;
  /** Fluent Bit holds a whole file to its first indented line, even a comment or a blank one. */
  private indent: string | undefined;

  constructor(report: Report) {
    this.report = report;
  }

  read(line: string, offset: number): void {
    if (line === '' || line.startsWith('#')) return;
    const text = line.trimStart();
    const indent = line.slice(0, line.length - text.length);
    const start = offset + indent.length;
    if (text.startsWith('@') || this.isHeader(text, indent)) {
      if (indent !== '') this.slip('bad_indentation', start, 'must not be indented. Move it left.');
      if (text.startsWith('[')) this.header(text, start);
      else if (/^@include\s/i.test(text)) this.document.includes.push(start);
      return;
    }
    this.checkIndent(indent, start);
    if (text !== '' && !text.startsWith('#')) this.setting(text, start);
  }

  /** An indented name in brackets opens a group within a section, unless it can only be a slip. */
  private isHeader(text: string, indent: string): boolean {
    if (!text.startsWith('[')) return false;
    return indent === '' || !this.section || /^\[(?:input|filter|output|parser)\]/i.test(text);
  }

  private header(text: string, start: number): void {
    const close = text.indexOf(']');
    if (close === -1) throw syntaxProblem(start, 'opens a section without "]". Close it.');
    this.section = { kind: 'map', start, entries: [] };
    const key = scalar(text.slice(1, close), start + 1);
    this.document.root.entries.push({ key, value: this.section });
  }

  private setting(text: string, start: number): void {
    if (!this.section) {
      throw syntaxProblem(start, 'is outside any section. Put a header such as [INPUT] above it.');
    }
    if (text.startsWith('[')) return;
    if (!/ ./s.test(text)) {
      this.slip(
        'missing_value',
        start,
        'has no value after a space. Write the key, then its value.',
      );
    }
    const [key = ''] = text.split(/\s/, 1);
    const value = text.slice(key.length).trimStart();
    const valueStart = start + text.length - value.length;
    const entry = { key: scalar(key, start), value: scalar(value.trimEnd(), valueStart) };
    this.section.entries.push(entry);
  }

  private checkIndent(indent: string, start: number): void {
    if (indent === '') return this.slip('bad_indentation', start, 'is not indented. Indent it.');
    this.indent ??= indent;
    if (indent === this.indent || this.isGroupIndent(indent)) return;
    const problem =
      'is indented unlike the first indented line, in width or in tabs and spaces. Make them alike.';
    this.slip('bad_indentation', start, problem);
  }

  private isGroupIndent(indent: string): boolean {
    const level = this.indent ?? '';
    return indent.length === 2 * level.length && indent.startsWith(level);
  }

  private slip(code: string, offset: number, problem: string): void {
    const message = (): string => `Line ${this.report.locate(offset).line} ${problem}`;
    this.report.note(code, { path: '', offset }, message);
  }
}

function scalar(text: string, start: number): YamlScalar {
  return { kind: 'scalar', text, style: 'plain', start, end: start + text.length };
}

function syntaxProblem(offset: number, message: string): YamlProblem {
  return new YamlProblem('classic_syntax', offset, message);
}
