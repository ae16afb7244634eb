import { useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import type { DeploymentView, FleetView, VersionView } from '#api';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { ChangeForm } from '../../kit/change-form';
import { TextField } from '../../kit/fields';
import { Previewed } from '../../kit/loaded';
import { Notice, Warnings } from '../../kit/notice';
import { CoverageBar } from '../../parts/coverage';
import { counted, number } from '../../text';

export interface DeliveryProps {
  fleet: FleetView;
  version: VersionView;
  close: () => void;
}

export function DeployForm({ fleet, version, close }: DeliveryProps): ReactNode {
  const navigate = useNavigate();
  const [typed, setTyped] = useState('');
  const address = path`/fleets/${fleet.name}`;
  const request: Request = {
    method: 'POST',
    path: `${address}/actions/deploy`,
    body: { version: version.id },
  };
  const preview = usePreview<DeploymentView>(dryRun(request));
  const confirmation = preview.data?.confirmation;
  const isConfirmed = !confirmation || typed.trim() === confirmation.phrase;

  return (
    <ChangeForm<DeploymentView>
      request={{ ...request, body: { ...request.body, confirm: typed || undefined } }}
      verb={fleet.approval.deploy ? 'Propose' : 'Deploy'}
      tone={confirmation ? 'danger' : 'primary'}
      refusal={preview.error?.message ?? (isConfirmed ? undefined : 'Type the phrase first.')}
      isWaiting={!preview.isCurrent && !preview.error}
      done={({ reach }) => `It is offered to ${counted(reach.reachable, 'agent')}.`}
      onDone={() => void navigate(address)}
      close={close}
    >
      <Previewed preview={preview}>{(deployment) => <Reach {...deployment} />}</Previewed>
      {confirmation && (
        <TextField
          label={`Type “${confirmation.phrase}”`}
          hint={`Measured now, ${confirmation.measurement}.`}
          value={typed}
          onChange={setTyped}
          autoFocus
        />
      )}
    </ChangeForm>
  );
}

function Reach({ reach, coverage, warnings, superseded }: DeploymentView): ReactNode {
  return (
    <>
      <p>
        This sends it to <strong>{counted(reach.reachable, 'agent')}</strong> at once, without
        waves. Online now: {number(reach.online)}.
      </p>
      <CoverageBar coverage={coverage} />
      {superseded && (
        <Notice tone="warn">
          It ends <Link to={path`/rollouts/${superseded}`}>a live rollout</Link>.
        </Notice>
      )}
      <Warnings warnings={warnings} />
    </>
  );
}
