import { resolve } from '../../domain/offer/resolve.js';
import { judgeApplied, judgeRestored, type Verdict } from '../../domain/proposal/judge.js';
import type { MembershipProposal, ProposalTarget } from '../../domain/proposal/model.js';
import { ProposalTargets } from '../../store/entities/proposals.js';
import { readSurroundings } from '../../store/fleets.js';
import { readWatchedTargets } from '../../store/proposal-targets.js';
import { propertiesOf } from '../../store/sql.js';
import type { StepContext } from './step.js';

export interface Heard {
  target: ProposalTarget;
  verdict: Verdict;
}

/** Judges each target that may have news, on what its claim offers it now. */
export async function hearTargets(
  { tx, proposal, recheckIn }: StepContext<MembershipProposal>,
  direction: 'forward' | 'back',
): Promise<Heard[]> {
  const watched = await readWatchedTargets(tx.db, proposal, direction);
  const known = await readSurroundings(tx.db, watched);
  const judge = direction === 'forward' ? judgeApplied : judgeRestored;
  const properties = propertiesOf(ProposalTargets);

  return watched.map((evidence) => {
    const fields = properties.map((name) => [name, evidence[name]]);
    const target = Object.fromEntries(fields) as ProposalTarget;
    const resolution = resolve(evidence, known.planOf(evidence), known);
    const verdict = judge({ target, evidence, resolution, timeout: proposal.change.timeout });
    if (verdict.kind === 'open' && verdict.recheckMs !== undefined) recheckIn(verdict.recheckMs);
    return { target, verdict };
  });
}
