import type { Problem } from '../api/problems.js';
import type { ProposalView } from '../api/views/proposal.js';

/** The command line is wrong: exit code 2. */
export class Misuse extends Error {}

/** The command did not get its way: exit code 1. `next` holds what to do about it, a line each. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly next: string[] = [],
  ) {
    super(message);
  }
}

/** The server answered with a problem. */
export class Refusal extends Failure {
  constructor(
    readonly problem: Problem,
    next: string[] = [],
  ) {
    super(problem.detail, next);
  }
}

/** The server holds the change for a reviewer. Thrown, so that no command can take it as made. */
export class AwaitsApproval extends Error {
  constructor(readonly proposal: ProposalView) {
    super(`Proposal ${proposal.id} waits for approval.`);
  }
}

/** No answer came from Tidegate itself, so asking again later may help. */
export class Unreachable extends Failure {}
