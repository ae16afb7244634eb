import { ApplicationFailure, heartbeat } from '@temporalio/activity';
import { DomainError } from '../domain/errors.js';

const HEARTBEAT_MS = 1000;

/** Heartbeats while `work` lasts, and tells Temporal which failure is not worth a retry. */
export async function attend<Result>(work: Promise<Result>): Promise<Result> {
  const timer = setInterval(heartbeat, HEARTBEAT_MS);
  try {
    return await work;
  } catch (error) {
    // Temporal can outlive a database that was replaced, and the row is then gone for good.
    const isGone = error instanceof DomainError && error.kind === 'not_found';
    throw isGone ? ApplicationFailure.nonRetryable(error.message, error.code) : error;
  } finally {
    clearInterval(timer);
  }
}
