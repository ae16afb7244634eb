/** One thing wrong with an input, and where it is. Lines and columns count from 1. */
export interface ErrorDetail {
  message: string;
  path?: string;
  /** The key of a bundle's entry. */
  file?: string;
  line?: number;
  column?: number;
}

/** The family of a refusal. Each edge translates it once: HTTP status, exit code, failure. */
export type ErrorKind =
  | 'malformed'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'precondition'
  | 'too_large'
  | 'invalid'
  | 'throttled'
  | 'unavailable';

export interface Refusal {
  kind: ErrorKind;
  /** Stable: programs match on it. */
  code: string;
  message: string;
  remedy: string;
  errors?: ErrorDetail[];
  /** Facts for a program to act on, which become members of the API's problem. */
  members?: Record<string, unknown>;
  retryAfterSeconds?: number;
}

/** A refusal that a person can act on: it names its cause and its remedy. */
export class DomainError extends Error {
  readonly kind: ErrorKind;
  readonly code: string;
  /** The message without its remedy. */
  readonly problem: string;
  readonly errors: ErrorDetail[];
  readonly members: Record<string, unknown>;
  readonly retryAfterSeconds: number | undefined;

  constructor(refusal: Refusal) {
    const { kind, code, message, remedy, errors = [], members = {} } = refusal;
    super(`${message} ${remedy}`);
    this.name = 'DomainError';
    this.kind = kind;
    this.code = code;
    this.problem = message;
    this.errors = errors;
    this.members = members;
    this.retryAfterSeconds = refusal.retryAfterSeconds;
  }
}

export function notFound(noun: string, name: string, remedy: string): DomainError {
  return new DomainError({
    kind: 'not_found',
    code: 'not_found',
    message: `There is no ${noun} "${name}".`,
    remedy,
  });
}

export function conflict(code: string, message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'conflict', code, message, remedy });
}

export function invalid(
  code: string,
  message: string,
  remedy: string,
  errors?: ErrorDetail[],
): DomainError {
  return new DomainError({ kind: 'invalid', code, message, remedy, errors });
}

export function messageOf(error: unknown): string {
  // A refused connection to a host with several addresses has its causes inside, and no text.
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
