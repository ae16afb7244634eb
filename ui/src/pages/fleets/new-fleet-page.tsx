import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { MembershipPreviewView, ProposedFleetView, Rule } from '#api';
import { useChange } from '../../api/changes';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { SaveBar } from '../../forms/save-bar';
import { Card } from '../../kit/card';
import { Form, isName, NAME_RULE, TextField } from '../../kit/fields';
import { Previewed } from '../../kit/loaded';
import { PageHeader } from '../../kit/page-header';
import { AgentPicker } from '../../parts/agent-picker';
import { MembershipPreview } from '../../parts/membership-preview';
import { useDraft } from '../../session/drafts';
import { useRefusal } from '../../session/user';
import { GovernanceFields, type Governance } from './governance';
import { areFilledIn, RULES_HINT, RulesEditor } from './rules-editor';

interface NewFleet extends Governance {
  name: string;
  members: string[];
  rules: Rule[];
}

const BLANK: NewFleet = {
  name: '',
  members: [],
  rules: [],
  owners: [],
  approval: { membership: false, deploy: false },
};

export function NewFleetPage(): ReactNode {
  const navigate = useNavigate();
  const refusal = useRefusal('administer');
  const draft = useDraft('new-fleet', BLANK);
  const { name, members, rules } = draft.value;
  const request: Request = { method: 'POST', path: '/fleets', body: draft.value };
  const isReady = isName(name) && areFilledIn(rules);
  const unready = refusal ?? (isReady ? undefined : 'Give it a name, and fill in every condition.');
  const preview = usePreview<MembershipPreviewView>(unready ? undefined : dryRun(request));
  const change = useChange<ProposedFleetView>({
    onAccepted: draft.discard,
    done: ({ proposal }) =>
      proposal?.state === 'waiting_approval'
        ? 'Created. Its members wait for a reviewer.'
        : 'Created.',
    onDone: (fleet) => void navigate(path`/fleets/${fleet.name}`),
  });

  return (
    <Form onSubmit={() => change.run(request)}>
      <PageHeader
        title="New fleet"
        trail={[['/fleets', 'Fleets']]}
        lede="Agents keep what they run until you roll a config out."
      />
      <div className="workbench">
        <div className="stack">
          <Card>
            <TextField
              label="Name"
              value={name}
              onChange={(text) => draft.update({ name: text })}
              {...NAME_RULE}
            />
          </Card>
          <Card title="Members" hint="Choose agents one by one, add rules, or both.">
            <AgentPicker value={members} onChange={(ids) => draft.update({ members: ids })} />
          </Card>
          <Card title="Rules" hint={RULES_HINT}>
            <RulesEditor value={rules} onChange={(next) => draft.update({ rules: next })} />
          </Card>
          <Card title="Owners and review">
            <GovernanceFields value={draft.value} onChange={draft.update} />
          </Card>
        </div>
        <div className="stack pinned">
          <Card title="Preview">
            {unready ? (
              <p className="hint">{unready}</p>
            ) : (
              <Previewed preview={preview}>{(data) => <MembershipPreview {...data} />}</Previewed>
            )}
          </Card>
          <SaveBar verb="Create fleet" {...{ draft, change, refusal }} />
        </div>
      </div>
    </Form>
  );
}
