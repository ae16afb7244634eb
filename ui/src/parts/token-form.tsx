import { useState, type ReactNode } from 'react';
import type { NewEnrollmentTokenView } from '#api';
import { PairsEditor } from '../forms/pairs-editor';
import { More } from '../kit/card';
import { ChangeForm } from '../kit/change-form';
import { Fieldset, NAME_RULE, SelectField, TextField } from '../kit/fields';
import { Snippet } from '../kit/snippet';
import { AGENT_TYPES } from './pickers';

interface TokenFormProps {
  close: () => void;
  onDone: (token: NewEnrollmentTokenView) => void;
}

export function EnrollmentTokenForm({ close, onDone }: TokenFormProps): ReactNode {
  const [name, setName] = useState('');
  const [labels, setLabels] = useState<Record<string, string>>({});
  const [agentType, setAgentType] = useState('');
  const [identity, setIdentity] = useState('');
  const [retention, setRetention] = useState('');
  const [expiry, setExpiry] = useState('');
  const body = {
    name,
    labels,
    agentType: agentType || undefined,
    identity: identity.match(/[^\s,]+/g) ?? undefined,
    retention: retention || undefined,
    expiresAt: instantOf(expiry),
  };
  return (
    <ChangeForm
      request={{ method: 'POST', path: '/enrollment-tokens', body }}
      verb="Create token"
      staysOpen
      {...{ close, onDone }}
    >
      <TextField label="Name" value={name} onChange={setName} {...NAME_RULE} />
      <Fieldset legend="Labels" hint="Its agents get these, and cannot change them.">
        <PairsEditor noun="label" value={labels} onChange={setLabels} />
      </Fieldset>
      <More summary="Expiry, agent type, identity and retention">
        <ExpiryField value={expiry} onChange={setExpiry} />
        <SelectField
          label="Agent type"
          options={[['', 'As each agent reports'], ...AGENT_TYPES]}
          value={agentType}
          onChange={setAgentType}
        />
        <TextField
          label="Identity"
          hint="Attributes by which an agent with a new uid inherits an offline record."
          placeholder="host.name"
          value={identity}
          onChange={setIdentity}
        />
        <TextField
          label="Retention"
          hint="How long offline agents are kept, such as 24h."
          value={retention}
          onChange={setRetention}
        />
      </More>
    </ChangeForm>
  );
}

export function ExpiryField(props: {
  value: string;
  onChange: (value: string) => void;
}): ReactNode {
  return <TextField label="Expires" note="optional" type="datetime-local" {...props} />;
}

/** From the browser's zone, in which a field holds it. */
export function instantOf(localTime: string): string | undefined {
  const date = new Date(localTime);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export function ConnectionSteps({ token }: { token: NewEnrollmentTokenView }): ReactNode {
  return (
    <>
      <p>
        Save this as <code>supervisor.yaml</code> on the host. It holds the token, which is shown
        only now.
      </p>
      <Snippet label="supervisor config" text={token.snippet} />
      <p>Then start the OpAMP supervisor, which runs the collector:</p>
      <Snippet label="command" text="opampsupervisor --config supervisor.yaml" />
      <More summary="Or let Tidegate run and upgrade the agent">
        <p>
          Put this in the file <code>token</code>, on a host that has Tidegate installed:
        </p>
        <Snippet label="token" text={token.token} />
        <Snippet label="supervise command" text={token.command} />
      </More>
    </>
  );
}
