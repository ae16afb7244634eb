import { Waves } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { FleetCollectorsView, FleetView, RolloutView, UpgradePlanView } from '#api';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { useRead } from '../../api/reads';
import { PolicyEditor } from '../../forms/policy-editor';
import { More } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { TextField } from '../../kit/fields';
import { Loaded, Previewed } from '../../kit/loaded';
import { Notice, Warnings } from '../../kit/notice';
import { PlannedWaves } from '../../parts/planned-waves';
import { HOLDS_AGAINST_GIT, isManaged } from '../../session/git-refusal';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';
import { ImpactReport } from '../releases/impact-report';
import { useReleasedVersions } from '../releases/release-parts';
import { EXECUTORS } from './executors';

interface UpgradeProps {
  fleet: string;
  /** What the field starts with, in place of the newest release. */
  version?: string;
}

export function UpgradeButton({ label, ...upgrade }: UpgradeProps & { label: string }): ReactNode {
  const { fleet } = upgrade;
  const read = useRead<FleetCollectorsView>(path`/fleets/${fleet}/collectors`);
  return (
    <DialogButton
      label={label}
      title={`Roll out a collector version to ${fleet}`}
      tone="primary"
      icon={Waves}
      refusal={useRefusal('operate', fleet)}
      isWide
    >
      {(close) => (
        <Loaded read={read}>
          {(collectors) => <UpgradeForm {...upgrade} {...{ collectors, close }} />}
        </Loaded>
      )}
    </DialogButton>
  );
}

type FormProps = UpgradeProps & { collectors: FleetCollectorsView; close: () => void };

function UpgradeForm({ fleet, version, collectors, close }: FormProps): ReactNode {
  const navigate = useNavigate();
  const releases = useId();
  const { approval, git } = useRead<FleetView>(path`/fleets/${fleet}`).data ?? {};
  const [typed, setTyped] = useState(version ?? collectors.newest ?? collectors.target ?? '');
  const [policy, setPolicy] = useState(collectors.policy);
  const collectorVersion = typed.trim();
  const body = { fleet, collectorVersion, policy };
  const request: Request = { method: 'POST', path: '/rollouts', body };
  const preview = usePreview<UpgradePlanView>(collectorVersion ? dryRun(request) : undefined);

  return (
    <ChangeForm<RolloutView>
      request={request}
      verb={approval?.deploy ? 'Propose' : 'Start rollout'}
      refusal={collectorVersion ? preview.error?.message : 'Name a version.'}
      isWaiting={collectorVersion !== '' && !preview.isCurrent && !preview.error}
      onDone={({ id }) => void navigate(path`/rollouts/${id}`)}
      close={close}
    >
      <TextField label="Collector version" list={releases} value={typed} onChange={setTyped} />
      <datalist id={releases}>
        {useReleasedVersions()?.map((release) => (
          <option key={release} value={release} />
        ))}
      </datalist>
      {isManaged(git) && (
        <Notice tone="neutral">
          {git.file} names {git.collectorVersion ?? 'no version'}. {HOLDS_AGAINST_GIT}
        </Notice>
      )}
      {collectorVersion && <Previewed preview={preview}>{(plan) => <Plan {...plan} />}</Previewed>}
      <More summary="Change the waves for this rollout">
        <PolicyEditor value={policy} onChange={setPolicy} />
      </More>
    </ChangeForm>
  );
}

function Plan(plan: UpgradePlanView): ReactNode {
  const { upgrade, platforms } = plan;
  return (
    <>
      <PlannedWaves {...plan} />
      <p>{EXECUTORS[upgrade.executor].meaning}</p>
      {platforms.map(
        ({ os, arch, agents, url }) =>
          url && (
            <p key={url + os + arch} className="hint">
              {counted(agents, 'agent')} on {os}/{arch}: <code>{url}</code>
            </p>
          ),
      )}
      <Warnings warnings={plan.warnings} />
      <ImpactReport impact={plan.impact} isBrief />
    </>
  );
}
