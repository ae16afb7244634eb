import { Pencil, RotateCw, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { AgentView } from '#api';
import { path, type Tagged } from '../../api/client';
import { mergePatchOf } from '../../api/merge-patch';
import { PairsEditor } from '../../forms/pairs-editor';
import { ChangeForm, ConfirmButton } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { Fieldset, TextField } from '../../kit/fields';
import { useRefusal } from '../../session/user';
import { MembershipButtons } from '../proposals/membership-buttons';

export function AgentActions({ agent }: { agent: Tagged<AgentView> }): ReactNode {
  const navigate = useNavigate();
  const operating = useRefusal('operate', agent.fleet);
  const governing = useRefusal('govern', agent.fleet);
  const address = path`/agents/${agent.id}`;
  return (
    <>
      <MembershipButtons agents={[agent]} />
      <DialogButton label="Edit" title="Name and tags" icon={Pencil} refusal={operating}>
        {(close) => <EditForm agent={agent} close={close} />}
      </DialogButton>
      {agent.kind === 'collector' && (
        <ConfirmButton
          label="Restart"
          icon={RotateCw}
          refusal={operating ?? whyNoRestart(agent)}
          request={{ method: 'POST', path: `${address}/actions/restart` }}
          done="It has been asked to restart."
        >
          <p>This restarts 1 agent, {agent.name}. It takes in no telemetry while it is down.</p>
        </ConfirmButton>
      )}
      <ConfirmButton
        label="Delete"
        tone="danger"
        icon={Trash2}
        refusal={governing}
        request={{ method: 'DELETE', path: address }}
        done="The record is deleted."
        onDone={() => void navigate('/agents')}
      >
        <p>
          This deletes the record of 1 agent, {agent.name}, with its name, tags and membership. If
          it connects again, it counts as new.
        </p>
      </ConfirmButton>
    </>
  );
}

function whyNoRestart({ online, capabilities }: AgentView): string | undefined {
  if (!capabilities.includes('AcceptsRestartCommand')) return 'It does not accept restarts.';
  return online ? undefined : 'It is offline.';
}

export function RetryConfig({ agent }: { agent: AgentView }): ReactNode {
  return (
    <ConfirmButton
      label="Retry config"
      refusal={useRefusal('operate', agent.fleet)}
      request={{ method: 'POST', path: path`/agents/${agent.id}/actions/retry-config` }}
      done="The config is offered again."
    >
      <p>This offers 1 agent, {agent.name}, the config that failed on it once more.</p>
    </ConfirmButton>
  );
}

function EditForm({ agent, close }: { agent: Tagged<AgentView>; close: () => void }): ReactNode {
  // Only what was edited here is sent, so that it cannot undo another user's tags.
  const [opened] = useState({ name: agent.name, tags: agent.tags });
  const [name, setName] = useState(opened.name);
  const [tags, setTags] = useState(opened.tags);
  const body = mergePatchOf(opened, { name: name.trim() || null, tags });
  return (
    <ChangeForm
      request={{ method: 'PATCH', path: path`/agents/${agent.id}`, body }}
      verb="Save"
      done="Saved."
      close={close}
    >
      <TextField
        label="Name"
        hint="Leave it empty for the name that it reports."
        value={name}
        onChange={setName}
      />
      <Fieldset legend="Tags" hint="Flags and waves can select by them.">
        <PairsEditor noun="tag" value={tags} onChange={setTags} />
      </Fieldset>
    </ChangeForm>
  );
}
