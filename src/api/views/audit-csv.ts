import { stringify, type Stringifier } from 'csv-stringify';
import type { AuditEventView } from './audit.js';

const COLUMNS = [
  'seq',
  'time',
  'actor',
  'action',
  'outcome',
  'subject',
  'fleets',
  'agents',
  'reason',
  'before',
  'after',
  'hash',
] satisfies (keyof AuditEventView)[];

/**
 * Where a cell could start with a formula. A spreadsheet that splits at semicolons or tabs sees no
 * quotes around our cells, and so also starts one inside them. Some trim a cell first.
 */
const BEFORE_FORMULA = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=[\t\r\n])/g;

/** Takes audit events, and gives a file in which a spreadsheet finds no formula. */
export function auditCsv(): Stringifier {
  return stringify({
    columns: COLUMNS,
    header: true,
    // Without the mark, Excel reads UTF-8 in the local code page.
    bom: true,
    quoted_string: true,
    record_delimiter: 'windows',
    cast: {
      string: inert,
      object: (value) => inert(Array.isArray(value) ? value.join(' ') : JSON.stringify(value)),
    },
  });
}

function inert(text: string): string {
  return text.replace(BEFORE_FORMULA, "$1'");
}
