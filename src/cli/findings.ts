import type { ErrorDetail } from '../domain/errors.js';
import { oneLine } from './printable.js';

/** In the form that editors and CI systems turn into links. */
export function printFinding(file: string, severity: string, finding: ErrorDetail): void {
  const { line, column, message } = finding;
  const place = [file, line, column].filter((part) => part !== undefined).join(':');
  process.stderr.write(`${oneLine(`${place}: ${severity}: ${message}`)}\n`);
}
