import type { Finding } from '../config/finding.js';
import { DomainError } from '../errors.js';
import type { Place } from './files.js';

/** A file that many fleets share has its findings once, and a generated one not without end. */
const MOST = 1000;

export class Findings {
  private readonly kept = {
    errors: new Map<string, Finding>(),
    warnings: new Map<string, Finding>(),
  };

  error(finding: Finding): void {
    this.keep('errors', finding);
  }

  warn(finding: Finding): void {
    this.keep('warnings', finding);
  }

  /** Runs one of the API's checks, and keeps its refusal as an error at this place. */
  attempt<Result>(place: Place, check: () => Result): Result | undefined {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      this.error({ code: error.code, message: error.message, ...place });
      return undefined;
    }
  }

  get errors(): Finding[] {
    return [...this.kept.errors.values()].sort(byPlace);
  }

  get warnings(): Finding[] {
    return [...this.kept.warnings.values()].sort(byPlace);
  }

  private keep(severity: 'errors' | 'warnings', finding: Finding): void {
    const { file, line, column, message } = finding;
    const kept = this.kept[severity];
    if (kept.size < MOST) kept.set(JSON.stringify([file, line, column, message]), finding);
  }
}

function byPlace(left: Finding, right: Finding): number {
  const [first = '', second = ''] = [left.file, right.file];
  if (first !== second) return first < second ? -1 : 1;
  return (left.line ?? 0) - (right.line ?? 0) || (left.column ?? 0) - (right.column ?? 0);
}

/** As editors and CI systems link it. */
export function describeFinding({ file, line, message }: Finding): string {
  if (file === undefined) return message;
  return line === undefined ? `${file}: ${message}` : `${file}:${line}: ${message}`;
}
