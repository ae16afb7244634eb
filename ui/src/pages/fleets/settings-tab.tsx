import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { FleetView } from '#api';
import { path, type Request } from '../../api/client';
import { mergePatchOf } from '../../api/merge-patch';
import { DraftConflict, draftRefusal } from '../../forms/draft-notice';
import { PairsEditor } from '../../forms/pairs-editor';
import { PolicyEditor } from '../../forms/policy-editor';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { ConfirmButton } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { CheckField, Fieldset, TextField } from '../../kit/fields';
import { Notice } from '../../kit/notice';
import { useDraft } from '../../session/drafts';
import { gitRefusal, gitRefusalToPatch, isManaged } from '../../session/git-refusal';
import { useRefusal } from '../../session/user';
import { counted, isSame } from '../../text';
import { GovernanceFields } from './governance';
import { SaveSettingsForm } from './save-settings';
import { useFleet } from './use-fleet';

type Settings = Pick<FleetView, 'owners' | 'approval' | 'bridge' | 'exportTap'> & {
  rollout: FleetView['policy'];
};

export function SettingsTab(): ReactNode {
  const fleet = useFleet();
  const { name, owners, approval, bridge, exportTap, policy, git } = fleet;
  const saved: Settings = { owners, approval, bridge, exportTap, rollout: policy };
  const ofRole = useRefusal('govern', name);
  const refusal = gitRefusal(git) ?? ofRole;
  const leavesHeaders = isManaged(git) && exportTap !== null && !git.hasTapHeaders;
  const headersRefusal = leavesHeaders ? ofRole : refusal;
  const draft = useDraft(`settings/${name}`, saved, fleet.etag);
  const { value, update } = draft;
  const body = mergePatchOf(saved, value);
  const request: Request = {
    method: 'PATCH',
    path: path`/fleets/${name}`,
    body,
    ifMatch: draft.base ?? undefined,
  };
  const tapped = isSame(exportTap, value.exportTap) ? 0 : fleet.stats.agents;

  return (
    <div className="stack narrow">
      {refusal && (
        <Notice tone="neutral">
          {refusal} {leavesHeaders && 'Only the tap’s headers are set here.'}
        </Notice>
      )}
      <DraftConflict draft={draft} saved={saved} />
      <fieldset className="stack" disabled={refusal !== undefined}>
        <Card title="Owners and review">
          <GovernanceFields value={value} onChange={update} />
        </Card>
        <Card title="Rollout policy">
          <PolicyEditor value={value.rollout} onChange={(rollout) => update({ rollout })} />
        </Card>
      </fieldset>
      <fieldset disabled={headersRefusal !== undefined}>
        <TapCard
          value={value.exportTap}
          onChange={(tap) => update({ exportTap: tap })}
          isFixed={refusal !== undefined}
        />
      </fieldset>
      <fieldset disabled={refusal !== undefined}>
        <BridgeCard value={value.bridge} onChange={(next) => update({ bridge: next })} />
      </fieldset>
      <div className="spread">
        <div className="save-bar">
          <DialogButton
            label="Save settings"
            tone="primary"
            refusal={headersRefusal ?? gitRefusalToPatch(git, body) ?? draftRefusal(draft)}
          >
            {(close) => (
              <SaveSettingsForm {...{ request, tapped, close }} onSaved={draft.discard} />
            )}
          </DialogButton>
          {draft.isDirty && <Button onClick={draft.discard}>Discard edits</Button>}
        </div>
        <DeleteFleet fleet={fleet} refusal={refusal} />
      </div>
    </div>
  );
}

interface Part<Key extends keyof Settings> {
  value: Settings[Key];
  onChange: (value: Settings[Key]) => void;
}

interface TapProps extends Part<'exportTap'> {
  /** All but its headers. */
  isFixed: boolean;
}

function TapCard({ value: tap, onChange, isFixed }: TapProps): ReactNode {
  return (
    <Card title="Export tap">
      <fieldset className="stack" disabled={isFixed}>
        <CheckField
          label="Every pipeline also exports to one endpoint"
          value={tap !== null}
          onChange={(isOn) => onChange(isOn ? { endpoint: '', headers: {} } : null)}
        />
        {tap && (
          <TextField
            label="OTLP/HTTP endpoint"
            placeholder="https://otlp.example.com:4318"
            value={tap.endpoint}
            onChange={(endpoint) => onChange({ ...tap, endpoint })}
          />
        )}
      </fieldset>
      {tap && (
        <Fieldset
          legend="Headers"
          hint="Values are never shown again. Leave one as it is to keep it."
        >
          <PairsEditor
            noun="header"
            value={tap.headers}
            onChange={(headers) => onChange({ ...tap, headers })}
            isSecret
          />
        </Fieldset>
      )}
    </Card>
  );
}

function BridgeCard({ value: bridge, onChange }: Part<'bridge'>): ReactNode {
  return (
    <Card title="Bridges">
      <CheckField
        label="Send configs to Bridges in standalone mode"
        value={bridge.manage}
        onChange={(manage) => onChange({ ...bridge, manage })}
      />
      {bridge.manage && (
        <TextField
          label="Key in the Bridge’s config"
          value={bridge.configKey}
          onChange={(configKey) => onChange({ ...bridge, configKey })}
        />
      )}
    </Card>
  );
}

function DeleteFleet({
  fleet,
  refusal,
}: {
  fleet: FleetView;
  refusal: string | undefined;
}): ReactNode {
  const navigate = useNavigate();
  const { agents } = fleet.stats;
  const occupied = agents > 0 ? `Move or remove its ${counted(agents, 'agent')} first.` : undefined;
  return (
    <ConfirmButton
      label="Delete fleet"
      tone="danger"
      icon={Trash2}
      refusal={refusal ?? occupied}
      request={{ method: 'DELETE', path: path`/fleets/${fleet.name}` }}
      done="The fleet is deleted."
      onDone={() => void navigate('/fleets')}
    >
      <p>This deletes {fleet.name}, with its rules, configs and flags. It has no agents.</p>
    </ConfirmButton>
  );
}
