import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ProposalView } from '#api';
import { path, type Request } from '../../api/client';
import { ConfirmButton } from '../../kit/change-form';
import { refusalFor, useUser } from '../../session/user';
import { counted } from '../../text';
import { useGitRefusalToApprove } from './git-approval';
import { reachOf } from './reach';

export function Review({ proposal }: { proposal: ProposalView }): ReactNode {
  const { id, state, digest, summary, steps, counts, needs } = proposal;
  const user = useUser();
  const isOwn = user.name === proposal.requester;
  const fleets = needs.fleets.length > 0 ? needs.fleets : [null];
  const refusal = fleets.map((fleet) => refusalFor(user, needs.authority, fleet)).find(Boolean);
  const reviewRefusal = isOwn ? 'You proposed this, so another user has to review it.' : refusal;
  const ofGit = useGitRefusalToApprove(proposal);
  const changed = (counts.completed ?? 0) + (counts.applying ?? 0);

  function requestFor(action: string, body?: object): Request {
    return { method: 'POST', path: path`/proposals/${id}/actions/${action}`, body };
  }

  return (
    <>
      {state === 'waiting_approval' && (
        <>
          <ConfirmButton
            label="Approve"
            tone="primary"
            icon={Check}
            refusal={ofGit ?? reviewRefusal}
            request={requestFor('approve', { digest })}
            done="Approved."
          >
            <p>
              {summary}. This starts at once, and reaches <strong>{reachOf(proposal)}</strong>.
            </p>
          </ConfirmButton>
          <ConfirmButton label="Reject" refusal={reviewRefusal} request={requestFor('reject')}>
            <p>Nothing changes. {proposal.requester} sees your reason.</p>
          </ConfirmButton>
        </>
      )}
      {state !== 'compensating' && (
        <ConfirmButton
          label="Withdraw"
          tone="danger"
          refusal={isOwn ? undefined : refusal}
          request={requestFor('cancel')}
        >
          <p>
            {steps
              ? 'This ends the proposal, and undoes its steps. An API whose CRDs were written stays.'
              : `This ends the proposal, and puts back the ${counted(changed, 'agent')} that it has changed.`}
          </p>
        </ConfirmButton>
      )}
    </>
  );
}
