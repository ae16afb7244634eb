import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { RolloutPlanView, RolloutView } from '#api';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { PolicyEditor } from '../../forms/policy-editor';
import { More } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { Previewed } from '../../kit/loaded';
import { Warnings } from '../../kit/notice';
import { CoverageBar } from '../../parts/coverage';
import { PlannedWaves } from '../../parts/planned-waves';
import type { DeliveryProps } from './deploy-form';

export function RolloutForm({ fleet, version, close }: DeliveryProps): ReactNode {
  const navigate = useNavigate();
  const [policy, setPolicy] = useState(fleet.policy);
  const body = { fleet: fleet.name, version: version.id, policy };
  const request: Request = { method: 'POST', path: '/rollouts', body };
  const preview = usePreview<RolloutPlanView>(dryRun(request));

  return (
    <ChangeForm<RolloutView>
      request={request}
      verb={fleet.approval.deploy ? 'Propose' : 'Start rollout'}
      refusal={preview.error?.message}
      isWaiting={!preview.isCurrent && !preview.error}
      onDone={({ id }) => void navigate(path`/rollouts/${id}`)}
      close={close}
    >
      <Previewed preview={preview}>{(plan) => <Plan {...plan} />}</Previewed>
      <More summary="Change the waves for this rollout">
        <PolicyEditor value={policy} onChange={setPolicy} />
      </More>
    </ChangeForm>
  );
}

function Plan({ waves, policy, coverage, warnings }: RolloutPlanView): ReactNode {
  return (
    <>
      <PlannedWaves waves={waves} policy={policy} />
      <CoverageBar coverage={coverage} />
      <Warnings warnings={warnings} />
    </>
  );
}
