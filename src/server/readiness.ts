import { messageOf } from '../domain/errors.js';
import type { Database } from '../store/database.js';
import { queryWithin } from '../store/pool.js';
import { within } from '../system/within.js';
import type { Logger } from './logger.js';

/** A dependency that has not answered by then counts as down. */
const CHECK_TIMEOUT_MS = 2000;

/** One condition of readiness. Callers that ask at the same time share one attempt. */
export class Check {
  /** What the last attempt found wrong. */
  problem: string | undefined;
  private hasWarned = false;
  private attempt: Promise<void> | undefined;

  constructor(
    readonly name: string,
    private readonly test: () => unknown,
    private readonly log: Logger,
  ) {}

  run(): Promise<void> {
    this.attempt ??= this.tryOnce().finally(() => (this.attempt = undefined));
    return this.attempt;
  }

  private async tryOnce(): Promise<void> {
    try {
      await this.test();
      if (this.hasWarned) this.log.warn({ check: this.name }, 'It is ready again.');
      this.hasWarned = false;
      this.problem = undefined;
    } catch (error) {
      const problem = messageOf(error);
      if (error instanceof Error && error.cause && problem !== this.problem) {
        this.log.warn({ check: this.name, cause: messageOf(error.cause) }, problem);
        this.hasWarned = true;
      }
      this.problem = problem;
    }
  }
}

/** Anyone can read `/readyz`, so the driver's words, which name hosts and users, go to the log. */
export async function expectAnswer(
  server: 'Postgres' | 'Temporal',
  answer: Promise<object>,
): Promise<void> {
  try {
    const answered = await within(CHECK_TIMEOUT_MS, answer);
    if (!answered) throw new Error(`No answer in ${CHECK_TIMEOUT_MS} ms.`);
  } catch (cause) {
    throw new Error(`It cannot use ${server}.`, { cause });
  }
}

/** Through the role's own pool, since that is what its work depends on. */
export function expectPostgres(database: Database): Promise<void> {
  return expectAnswer('Postgres', queryWithin(database, CHECK_TIMEOUT_MS, 'SELECT FROM ledger'));
}
