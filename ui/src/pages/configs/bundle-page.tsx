import type { ReactNode } from 'react';
import type { BundleEntry, ConfigView, VersionView } from '#api';
import { path } from '../../api/client';
import { useAll } from '../../api/reads';
import { DraftConflict } from '../../forms/draft-notice';
import { Rows } from '../../forms/rows';
import { Card } from '../../kit/card';
import { CheckField, NAME_RULE, optionsOf, SelectField, TextField } from '../../kit/fields';
import { Notice } from '../../kit/notice';
import { useDraft } from '../../session/drafts';
import { useEditRefusal } from '../../session/git-refusal';
import { AgainstDefault, EditorHeader, SaveVersion } from './editor-parts';
import { verdictOf } from './findings';
import { History } from './history';
import { Latest, type EditorProps } from './latest';
import { useSaving } from './saving';
import { useCoverage, VersionBody } from './version-body';

interface Edit {
  name: string;
  entries: BundleEntry[];
  partial: boolean;
}

const BLANK_ENTRY: BundleEntry = { key: '', config: '' };
const ABOUT =
  'A bundle sends several configs together. The collector merges them by key, in order.';

export function BundlePage(): ReactNode {
  return <Latest kind="bundle">{(props) => <BundleEditor {...props} />}</Latest>;
}

function savedOf(latest: VersionView | undefined): Edit {
  if (!latest) return { name: '', entries: [BLANK_ENTRY], partial: false };
  const entries = latest.entries.map(({ key, config }) => ({ key, config }));
  return { name: latest.name, entries, partial: latest.partial };
}

function BundleEditor(props: EditorProps): ReactNode {
  const { fleet, latest } = props;
  const saved = savedOf(latest);
  const refusal = useEditRefusal('operate', fleet);
  const draft = useDraft(`bundle/${fleet}/${saved.name}`, saved, latest?.id);
  const { name, entries, partial } = draft.value;
  const configs = useAll<ConfigView>(path`/fleets/${fleet}/configs`).data ?? [];
  const behind = (latest?.entries ?? [])
    .filter((entry) =>
      configs.some((each) => each.name === entry.config && each.current !== entry.version),
    )
    .map(({ config }) => config);
  const saving = useSaving({ ...props, kind: 'bundle' }, draft, {
    savesUnchanged: behind.length > 0,
  });
  const coverage = useCoverage(latest).data;
  const lede = latest && !draft.isDirty ? verdictOf(latest, coverage) : ABOUT;

  return (
    <>
      <EditorHeader {...props} kind="bundle" draft={draft} lede={lede} />
      {refusal && <Notice tone="neutral">{refusal}</Notice>}
      <DraftConflict draft={draft} saved={saved} />
      {behind.length > 0 && (
        <Notice tone="active" title={`Newer since this snapshot: ${behind.join(', ')}`}>
          Save a version of the bundle to take them in.
        </Notice>
      )}
      <Card title="Entries" hint="Each takes the version that its config has when you save.">
        <fieldset className="stack narrow" disabled={refusal !== undefined}>
          {!latest && (
            <TextField
              label="Name"
              value={name}
              onChange={(text) => draft.update({ name: text })}
              {...NAME_RULE}
            />
          )}
          <Entries
            value={entries}
            onChange={(next) => draft.update({ entries: next })}
            configs={configs}
          />
          <CheckField
            label="It is partial: the host has files that complete it"
            value={partial}
            onChange={(isOn) => draft.update({ partial: isOn })}
          />
        </fieldset>
        <SaveVersion saving={saving} draft={draft} />
      </Card>
      {latest && (
        <>
          <VersionBody version={latest} />
          <AgainstDefault version={latest} />
          <History version={latest} />
        </>
      )}
    </>
  );
}

interface EntriesProps {
  value: BundleEntry[];
  onChange: (entries: BundleEntry[]) => void;
  configs: ConfigView[];
}

function Entries({ value, onChange, configs }: EntriesProps): ReactNode {
  const options = optionsOf(configs.map(({ name }) => name));
  return (
    <Rows noun="entry" rows={value} onChange={onChange} blank={BLANK_ENTRY}>
      {({ key, config }, update, index) => (
        <>
          <SelectField
            label="Config"
            options={options}
            value={config}
            onChange={(name) => update({ config: name, key: key || `${index + 1}0-${name}.yaml` })}
            hidesLabel
          />
          <TextField
            label="Key"
            placeholder="Key: its file name on the host"
            value={key}
            onChange={(text) => update({ key: text })}
            hidesLabel
          />
        </>
      )}
    </Rows>
  );
}
