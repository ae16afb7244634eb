import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { InstallView, OperatorBundleView, OperatorPlanView, PlanAction } from '#api';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { useAll } from '../../api/reads';
import { More } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { optionsOf, SelectField, TextField } from '../../kit/fields';
import { Previewed } from '../../kit/loaded';
import { ErrorNotice, Notice, Points, Warnings } from '../../kit/notice';
import { counted } from '../../text';
import { describeStep } from './words';

const KIND_OPTIONS = [
  ['controller', 'A controller, with the APIs that it needs'],
  ['api', 'Only an API'],
] as const;

interface PlanFormProps {
  cluster: string;
  action: PlanAction;
  /** What it upgrades, removes or installs again. */
  install?: InstallView;
  close: () => void;
}

/** Shows the resolver's steps, or its refusal, for what is filled in. */
export function PlanForm({ cluster, action, install, close }: PlanFormProps): ReactNode {
  const navigate = useNavigate();
  const catalog = useAll<OperatorBundleView>('/operator-bundles');
  const [kind, setKind] = useState(install?.kind ?? 'controller');
  const [name, setName] = useState(install?.package ?? '');
  const [chosen, setChosen] = useState('');
  const [namespace, setNamespace] = useState(install?.namespace ?? '');
  const [timeout, setTimeoutText] = useState('');
  const [confirm, setConfirm] = useState('');

  const offered = (catalog.data ?? []).filter((bundle) => bundle.kind === kind);
  const versions = offered.filter((bundle) => bundle.package === name).map((each) => each.version);
  const isFixed = install !== undefined && action !== 'upgrade';
  const version = isFixed
    ? install.version
    : (versions.find((each) => each === chosen) ?? versions[0]);
  const body = {
    package: name,
    version,
    namespace: kind === 'api' ? undefined : namespace,
    timeout: timeout || undefined,
  };
  const request: Request = {
    method: 'POST',
    path: path`/clusters/${cluster}/actions/${action}`,
    body,
  };
  const isReady = version !== undefined && body.namespace !== '';
  const preview = usePreview<OperatorPlanView>(isReady ? dryRun(request) : undefined);
  const phrase = preview.data?.phrase;

  return (
    <ChangeForm<OperatorPlanView>
      request={{ ...request, body: { ...body, confirm: phrase ? confirm : undefined } }}
      verb={preview.data?.needsApproval ? 'Propose' : 'Start'}
      tone={action === 'remove' ? 'danger' : 'primary'}
      isWaiting={isReady && !preview.isCurrent && !preview.error}
      close={close}
      onDone={({ proposal }) => void navigate(path`/proposals/${proposal?.id ?? ''}`)}
    >
      <ErrorNotice error={catalog.error} />
      {!install && (
        <>
          <SelectField label="What" options={KIND_OPTIONS} value={kind} onChange={setKind} />
          <SelectField
            label="Package"
            required
            hint={
              catalog.data && offered.length === 0 && 'The catalog has none. Add a bundle there.'
            }
            options={optionsOf([...new Set(offered.map((bundle) => bundle.package))])}
            value={name}
            onChange={setName}
          />
        </>
      )}
      {!isFixed && version && (
        <SelectField
          label="Version"
          options={optionsOf(versions)}
          value={version}
          onChange={setChosen}
        />
      )}
      {!install && kind === 'controller' && (
        <TextField label="Namespace" required value={namespace} onChange={setNamespace} />
      )}
      <More summary="Timeout">
        <TextField
          label="For each step"
          placeholder="10m"
          value={timeout}
          onChange={setTimeoutText}
        />
      </More>
      {isReady && <Previewed preview={preview}>{(plan) => <Plan {...plan} />}</Previewed>}
      {phrase && (
        <TextField
          label={`This deletes its CRDs. Type “${phrase}”`}
          required
          value={confirm}
          onChange={setConfirm}
        />
      )}
    </ChangeForm>
  );
}

function Plan({ steps, warnings, needsApproval }: OperatorPlanView): ReactNode {
  return (
    <>
      <Notice tone="active" title={`This takes ${counted(steps.length, 'step')}.`}>
        <Points points={steps.map(describeStep)} />
        {needsApproval ? 'It waits for another user to approve it.' : 'It starts at once.'}
      </Notice>
      <Warnings warnings={warnings} />
    </>
  );
}
