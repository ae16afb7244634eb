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

/** Some spreadsheets trim a cell before they look for a formula in it. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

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
  return FORMULA.test(text) ? `'${text}` : text;
}
