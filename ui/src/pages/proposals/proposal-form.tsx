import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { ConfigPolicy, ProposalPlanView, ProposalView, Rule } from '#api';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { More } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { SelectField, TextField } from '../../kit/fields';
import { Previewed } from '../../kit/loaded';
import { Notice, Warnings } from '../../kit/notice';
import { VersionField } from '../../parts/pickers';
import { counted } from '../../text';
import { policyOptions } from './policies';

const POLICIES = {
  add: policyOptions('keep', 'deploy', 'follow'),
  move: policyOptions('keep', 'deploy', 'follow', 'restore'),
  remove: policyOptions('keep', 'restore'),
  set_rules: policyOptions('follow', 'deploy', 'keep'),
};

interface Asked {
  operation: keyof typeof POLICIES;
  fleet: string;
  to?: string;
  agents?: string[];
  rules?: Rule[];
}

interface ProposalFormProps {
  asked: Asked;
  close: () => void;
  onFiled?: () => void;
  children?: ReactNode;
}

/** What the agents of a membership change are to run, with its preflight. */
export function ProposalForm({ asked, close, onFiled, children }: ProposalFormProps): ReactNode {
  const navigate = useNavigate();
  const options = POLICIES[asked.operation];
  const [configPolicy, setPolicy] = useState<ConfigPolicy>(options[0]?.[0] ?? 'keep');
  const [chosen, setChosen] = useState({ fleet: '', version: '' });
  const [batchSize, setBatchSize] = useState('');
  const [timeout, setTimeoutText] = useState('');

  const destination = asked.to ?? asked.fleet;
  const takesVersion = configPolicy === 'deploy' && destination !== '';
  const version = takesVersion && chosen.fleet === destination ? chosen.version : '';
  const body = {
    ...asked,
    configPolicy,
    version: version || undefined,
    batchSize: batchSize ? Number(batchSize) : undefined,
    timeout: timeout || undefined,
  };
  const request: Request = { method: 'POST', path: '/proposals', body };
  const isReady = destination !== '' && asked.agents?.length !== 0;
  const preview = usePreview<ProposalPlanView>(isReady ? dryRun(request) : undefined);

  return (
    <ChangeForm<ProposalView>
      request={request}
      verb={preview.data?.needsApproval === false ? 'Start' : 'Propose'}
      isWaiting={isReady && !preview.isCurrent && !preview.error}
      close={close}
      onDone={({ id }) => {
        onFiled?.();
        void navigate(path`/proposals/${id}`);
      }}
    >
      {children}
      <SelectField label="Config" options={options} value={configPolicy} onChange={setPolicy} />
      {takesVersion && (
        <VersionField
          label="Version"
          none="What the fleet serves"
          fleet={destination}
          value={version}
          onChange={(id) => setChosen({ fleet: destination, version: id })}
        />
      )}
      <More summary="Batch size and timeout">
        <div className="field-grid">
          <TextField
            label="Batch size"
            type="number"
            min={1}
            placeholder="A twentieth"
            value={batchSize}
            onChange={setBatchSize}
          />
          <TextField label="Timeout" placeholder="5m" value={timeout} onChange={setTimeoutText} />
        </div>
      </More>
      {isReady && <Previewed preview={preview}>{(plan) => <Plan {...plan} />}</Previewed>}
    </ChangeForm>
  );
}

function Plan({ preview, batches, needsApproval }: ProposalPlanView): ReactNode {
  const reach = `${counted(preview.agents, 'agent')}, in ${counted(batches, 'batch', 'batches')}`;
  return (
    <>
      <Notice tone="active" title={`This reaches ${reach}.`}>
        {needsApproval ? 'It waits for another user to approve it.' : 'It starts at once.'} If an
        agent fails, those before it are put back.
      </Notice>
      <Warnings warnings={preview.warnings} />
    </>
  );
}
