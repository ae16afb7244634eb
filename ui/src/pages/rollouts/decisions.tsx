import { Ban, Check, Pause, Play, RotateCw, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Executor, FleetView, ForecastView, RolloutView } from '#api';
import { path, type Request } from '../../api/client';
import { useRead } from '../../api/reads';
import { LinkButton } from '../../kit/button';
import { ActionButton, ChangeForm, ConfirmButton } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { useSubject } from '../../parts/links';
import { useRefusal, useUser } from '../../session/user';
import { counted, number, sum } from '../../text';
import { FleetImpact } from '../releases/impact-report';

interface DecisionProps {
  rollout: RolloutView;
  forecast: ForecastView | undefined;
}

const WAYS_BACK: Record<Executor, string> = {
  updater: 'at once returns',
  webhook: 'calls the webhook to return',
  manual: 'waits for you to return',
};

export function isGoingForward({ state }: RolloutView): boolean {
  return state === 'running' || state === 'waiting_approval' || state === 'paused';
}

function requestFor({ id }: RolloutView, action: string, body?: object): Request {
  return { method: 'POST', path: path`/rollouts/${id}/actions/${action}`, body };
}

export function Decisions({ rollout, forecast }: DecisionProps): ReactNode {
  const { state, counts, wave, upgrade } = rollout;
  const refusal = useRefusal('operate', rollout.fleet);
  const ownRefusal = useOwnRefusal(rollout);
  const { failed = 0, pending = 0, skipped = 0 } = counts;
  const admitted = sum(Object.values(counts)) - pending - skipped;

  return (
    <>
      {state === 'waiting_approval' && (
        <DialogButton
          label={`Approve wave ${wave}`}
          tone="primary"
          icon={Check}
          refusal={refusal ?? ownRefusal}
          isWide={upgrade !== null}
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
          This ends the rollout, and {WAYS_BACK[upgrade?.executor ?? 'updater']}{' '}
          <strong>{counted(admitted, 'agent')}</strong> to what they ran before.
        </p>
      </ConfirmButton>
      {upgrade && <Abandon rollout={rollout} />}
    </>
  );
}

export function Abandon({ rollout }: { rollout: RolloutView }): ReactNode {
  return (
    <ConfirmButton
      label="Abandon"
      icon={Ban}
      refusal={useRefusal('operate', rollout.fleet)}
      request={requestFor(rollout, 'abandon')}
    >
      <p>
        This ends the rollout where it stands. Each collector keeps the version that it has, and the
        fleet keeps its target.
      </p>
    </ConfirmButton>
  );
}

/** A completed rollout cannot be rolled back, but the default that it set can be reverted. */
export function WayBack({ rollout }: { rollout: RolloutView }): ReactNode {
  const address = path`/fleets/${rollout.fleet}`;
  const defaults = useRead<FleetView>(address).data?.defaults ?? {};
  const isServed = Object.values(defaults).some((version) => version === rollout.version);
  if (!rollout.fromVersion || !isServed) return null;
  return (
    <LinkButton to={address} icon={Undo2}>
      Revert on the fleet’s page
    </LinkButton>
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
  const { fleet, wave, upgrade } = rollout;
  const following = forecast ? countFollowing(rollout, forecast) : 0;
  const agents = forecast?.waves.find((each) => each.number === wave)?.agents;
  const { succeeded = 0, failed = 0 } = rollout.counts;
  return (
    <ChangeForm
      request={requestFor(rollout, 'approve', { wave })}
      verb="Approve"
      done={`Wave ${wave} is approved.`}
      close={close}
    >
      <p>
        This sends {useSubject(rollout)} to{' '}
        <strong>
          {agents === undefined ? 'the agents of the wave' : counted(agents, 'more agent')}
        </strong>{' '}
        in {fleet}.
        {following > 0 && (
          <>
            {' '}
            If they stay healthy, <strong>{number(following)} more</strong> get it without another
            approval.
          </>
        )}
      </p>
      <p>
        So far it has succeeded on {counted(succeeded, 'agent')} and failed on {failed}.
      </p>
      {upgrade && <FleetImpact fleet={fleet} {...upgrade.range} isBrief />}
    </ChangeForm>
  );
}

/** The agents after the waiting wave and before the next approval. */
function countFollowing({ wave, waves }: RolloutView, forecast: ForecastView): number {
  const gate = waves.find((each) => each.number > wave && each.approval)?.number;
  const ungated = forecast.waves.filter(
    (each) => each.number > wave && each.number < (gate ?? Infinity),
  );
  return sum(ungated.map(({ agents }) => agents)) + (gate ? 0 : forecast.atPromotion);
}
