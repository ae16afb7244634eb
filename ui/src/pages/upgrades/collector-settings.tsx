import type { ReactNode } from 'react';
import type { CollectorSettings, Executor } from '#api';
import { path, type Request } from '../../api/client';
import { mergePatchOf } from '../../api/merge-patch';
import { DraftConflict, draftRefusal } from '../../forms/draft-notice';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { DialogButton } from '../../kit/dialog-button';
import { CheckField, NAME_RULE, SelectField, TextField } from '../../kit/fields';
import { Notice } from '../../kit/notice';
import { useDraft } from '../../session/drafts';
import { gitRefusal, gitRefusalToPatch, HOLDS_AGAINST_GIT } from '../../session/git-refusal';
import { useRefusal } from '../../session/user';
import { SaveSettingsForm } from '../fleets/save-settings';
import { useFleet } from '../fleets/use-fleet';
import { EXECUTORS } from './executors';

const EXECUTOR_OPTIONS = (Object.keys(EXECUTORS) as Executor[]).map(
  (executor) => [executor, EXECUTORS[executor].label] as const,
);

type Optional = 'version' | 'packageUrl' | 'checksumUrl' | 'webhook';

export function CollectorSettingsForm(): ReactNode {
  const { name, collector: saved, etag, git } = useFleet();
  const refusal = useRefusal('govern', name);
  const ofGit = gitRefusal(git);
  const draft = useDraft(`collector/${name}`, saved, etag);
  const body = { collector: mergePatchOf(saved, draft.value) };
  const request: Request = {
    method: 'PATCH',
    path: path`/fleets/${name}`,
    body,
    ifMatch: draft.base ?? undefined,
  };
  return (
    <div className="stack narrow">
      {ofGit && (
        <Notice tone="neutral">
          {ofGit} Only the target is set here. {HOLDS_AGAINST_GIT}
        </Notice>
      )}
      <DraftConflict draft={draft} saved={saved} />
      <fieldset className="stack" disabled={refusal !== undefined}>
        <Card title="How collectors are upgraded" hint="A live rollout keeps what it started with">
          <Fields value={draft.value} update={draft.update} isFixed={ofGit !== undefined} />
        </Card>
      </fieldset>
      <div className="save-bar">
        <DialogButton
          label="Save settings"
          refusal={refusal ?? gitRefusalToPatch(git, body) ?? draftRefusal(draft)}
        >
          {(close) => <SaveSettingsForm {...{ request, close }} onSaved={draft.discard} />}
        </DialogButton>
        {draft.isDirty && <Button onClick={draft.discard}>Discard edits</Button>}
      </div>
    </div>
  );
}

interface FieldsProps {
  value: CollectorSettings;
  update: (fields: Partial<CollectorSettings>) => void;
  /** All but the target. */
  isFixed: boolean;
}

function Fields({ value, update, isFixed }: FieldsProps): ReactNode {
  const optional = (key: Optional, label: string, hint: string): ReactNode => (
    <TextField
      {...{ label, hint }}
      value={value[key] ?? ''}
      onChange={(text) => update({ [key]: text.trim() || null })}
    />
  );
  return (
    <>
      <fieldset className="stack" disabled={isFixed}>
        <SelectField
          label="Executor"
          hint={EXECUTORS[value.executor].meaning}
          options={EXECUTOR_OPTIONS}
          value={value.executor}
          onChange={(executor) => update({ executor })}
        />
        {value.executor === 'webhook' &&
          optional('webhook', 'Webhook', 'One of executors.webhooks in the server’s settings.')}
        <TextField
          label="Distribution"
          value={value.distribution}
          onChange={(distribution) => update({ distribution })}
          {...NAME_RULE}
        />
        {value.executor === 'updater' && (
          <>
            {optional(
              'packageUrl',
              'Package URL',
              'For a mirror or a custom build, with {distribution}, {version}, {os} and {arch}. Empty for upstream.',
            )}
            {optional('checksumUrl', 'Checksum URL', 'Empty if checksums are beside the packages.')}
          </>
        )}
        <CheckField
          label="Allow rollouts to an older version"
          value={value.allowDowngrade}
          onChange={(allowDowngrade) => update({ allowDowngrade })}
        />
      </fieldset>
      {optional(
        'version',
        'Target',
        'A completed rollout sets it. Setting it here changes no agent.',
      )}
    </>
  );
}
