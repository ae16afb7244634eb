import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { FlagSpec, FlagView, PreviewedFlagView } from '#api';
import { path, type Request, type Tagged } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { useAll, useRead } from '../../api/reads';
import { isFilledIn } from '../../forms/conditions';
import { DraftConflict, draftRefusal } from '../../forms/draft-notice';
import { useSegment } from '../../kit/address';
import { Button } from '../../kit/button';
import { Card } from '../../kit/card';
import { ConfirmButton } from '../../kit/change-form';
import { isName, NAME_RULE, TextField } from '../../kit/fields';
import { Loaded, Previewed } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { PageHeader } from '../../kit/page-header';
import { Status } from '../../kit/status';
import { useDraft } from '../../session/drafts';
import { useEditRefusal } from '../../session/git-refusal';
import { DeleteFlag, flagPath, FlagSwitch, reachOf } from './flag-actions';
import { FlagFields, FlagReach } from './flag-fields';

const BLANK: FlagSpec = {
  enabled: false,
  priority: 0,
  allowUnknown: false,
  variants: [{ name: 'on', version: '' }],
};

export function FlagPage(): ReactNode {
  const [fleet, name] = [useSegment('fleet'), useSegment('name')];
  const read = useRead<Tagged<PreviewedFlagView>>(
    flagPath({ fleet, name }),
    {},
    { enabled: name !== '' },
  );
  if (name === '') return <FlagEditor fleet={fleet} />;
  return (
    <Loaded read={read} page="Flag">
      {(flag) => <FlagEditor fleet={fleet} flag={flag} />}
    </Loaded>
  );
}

function FlagEditor({
  fleet,
  flag,
}: {
  fleet: string;
  flag?: Tagged<PreviewedFlagView>;
}): ReactNode {
  const navigate = useNavigate();
  const refusal = useEditRefusal('operate', fleet);
  const { enabled, priority, allowUnknown, variants } = flag ?? BLANK;
  const saved = { name: flag?.name ?? '', enabled, priority, allowUnknown, variants };
  const draft = useDraft(`flag/${fleet}/${saved.name}`, saved, flag?.etag);
  const { name, ...spec } = draft.value;
  const others = useAll<FlagView>(path`/fleets/${fleet}/flags`, { enabled: !flag }).data;
  const unready = refusal ?? whyUnready(name, spec, flag ? [] : others);

  const address = flagPath({ fleet, name });
  const ifMatch = draft.base ?? undefined;
  const request: Request = { method: 'PUT', path: address, body: spec, ifMatch };
  const preview = usePreview<PreviewedFlagView>(
    unready || draftRefusal(draft) ? undefined : dryRun(request),
  );
  const unchecked = preview.isCurrent
    ? undefined
    : (preview.error?.message ?? 'The preview is on its way.');

  return (
    <>
      <PageHeader
        title={flag?.name ?? 'New flag'}
        trail={[
          ['/fleets', 'Fleets'],
          [path`/fleets/${fleet}/flags`, fleet],
        ]}
        badges={flag && <Status state={flag.enabled ? 'enabled' : 'disabled'} isBadge />}
      >
        {flag && <FlagSwitch flag={flag} />}
        {flag && <DeleteFlag flag={flag} />}
      </PageHeader>
      {refusal && <Notice tone="neutral">{refusal}</Notice>}
      <DraftConflict draft={draft} saved={saved} />
      <div className="workbench">
        <Card>
          <fieldset className="stack" disabled={refusal !== undefined}>
            {!flag && (
              <TextField
                label="Name"
                value={name}
                onChange={(text) => draft.update({ name: text })}
                {...NAME_RULE}
              />
            )}
            <FlagFields fleet={fleet} value={spec} onChange={draft.update} />
          </fieldset>
          <div className="save-bar">
            <ConfirmButton
              label="Save flag"
              verb="Save"
              tone="primary"
              refusal={unready ?? draftRefusal(draft) ?? unchecked}
              request={request}
              done="Saved."
              onAccepted={draft.discard}
              onDone={() => void navigate(address)}
            >
              <p>{describeSave(spec, preview.data, flag)}</p>
            </ConfirmButton>
            {draft.isDirty && <Button onClick={draft.discard}>Discard edits</Button>}
          </div>
        </Card>
        <Card title="Whom it reaches" hint="While it is enabled">
          {flag && !draft.isDirty ? (
            <FlagReach {...flag} />
          ) : unready || draft.isBehind ? (
            <p className="hint">{unready ?? draftRefusal(draft)}</p>
          ) : (
            <Previewed preview={preview}>{(data) => <FlagReach {...data} />}</Previewed>
          )}
        </Card>
      </div>
    </>
  );
}

function whyUnready(
  name: string,
  { variants }: FlagSpec,
  others: FlagView[] = [],
): string | undefined {
  if (!isName(name)) return `Give it a name. ${NAME_RULE.title}`;
  if (others.some((flag) => flag.name === name)) return 'Another flag has this name.';
  const isWhole = variants.every((each) => each.name && each.version && isFilledIn(each.match));
  return isWhole
    ? undefined
    : 'Give each variant a name and a version, and fill in its conditions.';
}

function describeSave(
  spec: FlagSpec,
  after?: PreviewedFlagView,
  before?: PreviewedFlagView,
): string {
  if (spec.enabled && after) return `This at once takes ${reachOf(after)} to its variants.`;
  if (before?.enabled) return `This at once takes ${reachOf(before)} off its variants.`;
  return 'It is disabled, so this reaches no agent.';
}
