import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ProposalSummaryView } from '#api';
import { path } from '../api/client';
import { Status } from '../kit/status';
import { Time } from '../kit/time';

export function ProposalList({ proposals }: { proposals: ProposalSummaryView[] }): ReactNode {
  return (
    <ul className="items">
      {proposals.map(({ id, summary, state, reason, requester, createdAt }) => (
        <li key={id}>
          <div className="spread">
            <span className="actions">
              <Link to={path`/proposals/${id}`}>
                <strong>{summary}</strong>
              </Link>
              <Status state={state} isBadge />
            </span>
            <span className="hint">
              {requester}, <Time at={createdAt} />
            </span>
          </div>
          <p className="hint">{reason}</p>
        </li>
      ))}
    </ul>
  );
}
