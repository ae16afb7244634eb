import type { ReactNode } from 'react';
import type { ConfigView, FleetView, VersionView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { SaveBar } from '../../forms/save-bar';
import { Card } from '../../kit/card';
import { Form, TextField } from '../../kit/fields';
import { PageHeader } from '../../kit/page-header';
import { Status } from '../../kit/status';
import { VersionDiff } from '../../parts/diffs';
import { VersionChange } from '../../parts/links';
import type { Draft } from '../../session/drafts';
import { DeliveryButtons } from './delivery-buttons';
import type { EditorProps } from './latest';
import type { Saving } from './saving';

type Edits = Pick<Draft<unknown>, 'isDirty' | 'discard'>;

function useDefault({ fleet, agentType }: VersionView): string | undefined {
  return useRead<FleetView>(path`/fleets/${fleet}`).data?.defaults[agentType];
}

export function VersionBadges({ version }: { version: VersionView }): ReactNode {
  return (
    <>
      <span className="badge">{version.agentType}</span>
      {version.fragment && <span className="badge">Fragment</span>}
      {version.partial && <span className="badge">Partial</span>}
      {useDefault(version) === version.id && (
        <Status state="deployed" isBadge>
          The default
        </Status>
      )}
    </>
  );
}

type HeaderProps = EditorProps & { kind: ConfigView['kind']; draft: Edits; lede: ReactNode };

export function EditorHeader({ fleet, latest, kind, draft, lede }: HeaderProps): ReactNode {
  const badges = (
    <>
      {latest && <VersionBadges version={latest} />}
      {draft.isDirty && (
        <Status state="unsaved" isBadge>
          Unsaved edits
        </Status>
      )}
    </>
  );
  const unsaved = draft.isDirty ? 'Save or discard your edits first.' : undefined;
  return (
    <PageHeader
      title={latest?.name ?? `New ${kind}`}
      trail={[
        ['/fleets', 'Fleets'],
        [path`/fleets/${fleet}`, fleet],
      ]}
      {...{ badges, lede }}
    >
      {latest && <DeliveryButtons version={latest} refusal={unsaved} />}
    </PageHeader>
  );
}

export function SaveVersion({ saving, draft }: { saving: Saving; draft: Edits }): ReactNode {
  const { save, change, refusal, message, setMessage } = saving;
  return (
    <Form onSubmit={save}>
      <SaveBar verb="Save version" {...{ draft, change, refusal }}>
        <TextField
          label="What changed"
          placeholder="What changed, and why"
          value={message}
          onChange={setMessage}
          hidesLabel
        />
      </SaveBar>
    </Form>
  );
}

/** What rolling this version out would change. Nothing, if the fleet serves it or nothing. */
export function AgainstDefault({ version }: { version: VersionView }): ReactNode {
  const served = useDefault(version);
  if (!served || served === version.id || version.fragment) return null;
  return (
    <Card
      title="Against the default"
      hint={<VersionChange from={served} to={version.id} />}
      isFlush
    >
      <VersionDiff from={served} to={version.id} />
    </Card>
  );
}
