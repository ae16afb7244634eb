import { Check, Pause, Play, RotateCw, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { FleetView, ForecastView, RolloutView } from '#api';
import { path, type Request } from '../../api/client';
import { useRead } from '../../api/reads';
import { ActionButton, ChangeForm, ConfirmButton } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog';
import { useVersionLabel } from '../../parts/links';
import { useRefusal, useUser } from '../../session/user';
import { counted, sum } from '../../text';

interface DecisionProps {
  rollout: RolloutView;
  forecast: ForecastView | undefined;
}

export function isGoingForward({ state }: RolloutView): boolean {
  return state === 'running' || state === 'waiting_approval' || state === 'paused';
}

function requestFor({ id }: RolloutView, action: string, body?: object): Request {
  return { method: 'POST', path: path`/rollouts/${id}/actions/${action}`, body };
}

export function Decisions({ rollout, forecast }: DecisionProps): ReactNode {
  const { state, counts, wave } = rollout;
  const refusal = useRefusal('operate', rollout.fleet);
  const ownRefusal = useOwnRefusal(rollout);
  const { failed = 0, pending = 0, skipped = 0 } = counts;
  const admitted = sum(Object.values(counts)) - pending - skipped;

  return (
    <>
      {state === 'waiting_approval' && (
        <DialogButton
          key={wave}
          label={`Approve wave ${wave}`}
          tone="primary"
          icon={Check}
          refusal={refusal ?? ownRefusal}
        >
          {(close) => <ApprovalForm {...{ rollout, forecast, close }} />}
        </DialogButton>
      )}
      {state === 'paused' ? (
        <ConfirmButton
          label="Resume"
          icon={Play}
          refusal={refusal}
          request={requestFor(rollout, 'resume')}
        >
          <p>
            This goes on with wave {wave}
            {failed > 0 && `, and accepts that ${counted(failed, 'agent')} failed`}.
          </p>
        </ConfirmButton>
      ) : (
        <ActionButton icon={Pause} refusal={refusal} request={requestFor(rollout, 'pause')}>
          Pause
        </ActionButton>
      )}
      {failed > 0 && (
        <ConfirmButton
          label="Retry failed"
          icon={RotateCw}
          refusal={refusal ?? ownRefusal}
          request={requestFor(rollout, 'retry-failed')}
        >
          <p>This offers the version again to {counted(failed, 'agent')} on which it failed.</p>
        </ConfirmButton>
      )}
      <ConfirmButton
        label="Roll back"
        tone="danger"
        icon={Undo2}
        refusal={refusal}
        request={requestFor(rollout, 'rollback')}
        done="Rolling back."
      >
        <p>
          This ends the rollout, and at once returns <strong>{counted(admitted, 'agent')}</strong>{' '}
          to what they ran before.
        </p>
      </ConfirmButton>
    </>
  );
}

function useOwnRefusal({ fleet, requester }: RolloutView): string | undefined {
  const isReviewed = useRead<FleetView>(path`/fleets/${fleet}`).data?.approval.deploy;
  const isOwn = useUser().name === requester;
  return isReviewed && isOwn ? 'You started this rollout, so another user has to.' : undefined;
}

function ApprovalForm({
  rollout,
  forecast,
  close,
}: DecisionProps & { close: () => void }): ReactNode {
  // The wave that the user looked at, whatever the rollout does meanwhile.
  const [wave] = useState(rollout.wave);
  const agents = forecast?.waves.find(({ number }) => number === wave)?.agents;
  const { succeeded = 0, failed = 0 } = rollout.counts;
  return (
    <ChangeForm
      request={requestFor(rollout, 'approve', { wave })}
      verb="Approve"
      done={`Wave ${wave} is approved.`}
      close={close}
    >
      <p>
        This sends {useVersionLabel(rollout.version)} to{' '}
        <strong>
          {agents === undefined ? 'the agents of the wave' : counted(agents, 'more agent')}
        </strong>{' '}
        in {rollout.fleet}. So far it has succeeded on {counted(succeeded, 'agent')} and failed on{' '}
        {failed}.
      </p>
    </ChangeForm>
  );
}
