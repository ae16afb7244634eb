import type { ReactNode } from 'react';
import type { MembershipPreviewView } from '#api';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { DraftConflict, draftRefusal } from '../../forms/draft-notice';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { DialogButton } from '../../kit/dialog-button';
import { Previewed } from '../../kit/loaded';
import { MembershipPreview } from '../../parts/membership-preview';
import { useDraft } from '../../session/drafts';
import { useEditRefusal } from '../../session/git-refusal';
import { ProposalForm } from '../proposals/proposal-form';
import { areFilledIn, RULES_HINT, RulesEditor } from './rules-editor';
import { useFleet } from './use-fleet';

export function RulesTab(): ReactNode {
  const { name: fleet, rules: saved } = useFleet();
  const refusal = useEditRefusal('govern', fleet);
  const draft = useDraft(`rules/${fleet}`, saved, JSON.stringify(saved));
  const rules = draft.value;
  const unready = refusal ?? (areFilledIn(rules) ? undefined : 'Fill in every condition.');
  const request: Request = { method: 'PUT', path: path`/fleets/${fleet}/rules`, body: { rules } };
  const preview = usePreview<MembershipPreviewView>(unready ? undefined : dryRun(request));

  return (
    <>
      <DraftConflict draft={draft} saved={saved} />
      <div className="workbench">
        <Card title="Rules" hint={`${RULES_HINT} Rules never release a member.`}>
          <fieldset disabled={refusal !== undefined}>
            <RulesEditor value={rules} onChange={draft.set} />
          </fieldset>
          <div className="save-bar">
            <DialogButton label="Set rules" tone="primary" refusal={unready ?? draftRefusal(draft)}>
              {(close) => (
                <ProposalForm
                  asked={{ operation: 'set_rules', fleet, rules }}
                  close={close}
                  onFiled={draft.discard}
                />
              )}
            </DialogButton>
            {draft.isDirty && <Button onClick={draft.discard}>Discard edits</Button>}
          </div>
        </Card>
        <Card title="Preview">
          {unready ? (
            <p className="hint">{unready}</p>
          ) : (
            <Previewed preview={preview}>{(data) => <MembershipPreview {...data} />}</Previewed>
          )}
        </Card>
      </div>
    </>
  );
}
