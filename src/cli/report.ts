import { DomainError, messageOf, type ErrorDetail } from '../domain/errors.js';
import { Failure, Misuse, Refusal } from './errors.js';
import { say } from './say.js';

export const EXIT = { failed: 1, misuse: 2 };

/** The one place where an error becomes lines and an exit code. */
export function reportFailure(error: unknown): number {
  const message = messageOf(error);
  say.failed(message);
  for (const { path, message: fault } of detailsOf(error).errors) {
    // The message quotes the first few itself.
    const isQuoted = message.includes(fault) && message.includes(path ?? '');
    if (!isQuoted) say.detail(path ? `${path}: ${fault}` : fault);
  }
  if (error instanceof Failure) error.next.forEach(say.next);
  if (process.env.TIDEGATE_DEBUG && error instanceof Error) say.detail(error.stack ?? '');
  return error instanceof Misuse ? EXIT.misuse : EXIT.failed;
}

export function detailsOf(error: unknown): { code?: string; errors: ErrorDetail[] } {
  if (error instanceof Refusal) return { errors: [], ...error.problem };
  return error instanceof DomainError ? error : { errors: [] };
}
