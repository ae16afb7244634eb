import type { Finding } from '../domain/config/finding.js';
import type { ErrorDetail } from '../domain/errors.js';
import { print } from './output.js';
import { oneLine } from './printable.js';

/** In the form that editors and CI systems turn into links. */
export function printFinding(file: string, severity: string, finding: ErrorDetail): void {
  const { line, column, message } = finding;
  const place = [file, line, column].filter((part) => part !== undefined).join(':');
  process.stderr.write(`${oneLine(`${place}: ${severity}: ${message}`)}\n`);
}

/** A workflow command of GitHub Actions, which shows the finding on its line in a pull request. */
export function printAnnotation(file: string, severity: string, finding: Finding): void {
  const { line, column: col, code: title, message } = finding;
  const escaped = (text: string, special: RegExp): string =>
    oneLine(text).replace(special, encodeURIComponent);
  const properties = Object.entries({ file, line, col, title })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${escaped(String(value), /[%:,]/g)}`);
  print(`::${severity} ${properties.join(',')}::${escaped(message, /%/g)}`);
}
