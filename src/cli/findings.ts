import type { ErrorDetail } from '../domain/errors.js';
import { oneLine } from './printable.js';

/** In the form that editors and CI systems turn into links. */
export function printFindings(source: string, severity: string, findings: ErrorDetail[]): void {
  for (const { file = source, line, column, message } of findings) {
    const place = [file, line, column].filter((part) => part !== undefined).join(':');
    process.stderr.write(`${oneLine(`${place}: ${severity}: ${message}`)}\n`);
  }
}
