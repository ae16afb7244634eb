import { useMemo, useRef, type ReactNode } from 'react';
import type { DraftCheckView } from '#api';
import { usePreview, type Preview } from '../../api/preview';
import { Editor, TextDiff } from '../../code';
import type { EditorHandle } from '../../code/editor';
import { Card } from '../../kit/card';
import { CheckField, NAME_RULE, SelectField, TextField } from '../../kit/fields';
import { ErrorNotice, Notice } from '../../kit/notice';
import { CoverageCard } from '../../parts/coverage';
import { Files } from '../../parts/files';
import { configPath } from '../../parts/links';
import { AGENT_TYPES } from '../../parts/pickers';
import { useDraft, type Draft } from '../../session/drafts';
import { useEditRefusal } from '../../session/git-refusal';
import { useRefusal } from '../../session/user';
import { Conflict, textOf } from './conflict';
import { AgainstDefault, EditorHeader, SaveVersion } from './editor-parts';
import { FindingList, marksOf, verdictOf } from './findings';
import { History } from './history';
import { Latest, type EditorProps } from './latest';
import { PipelinesCard } from './pipelines-card';
import { useSaving } from './saving';
import { STARTER } from './starter';
import { useCoverage } from './version-body';

interface Edit {
  name: string;
  body: string;
  agentType: string;
  fragment: boolean;
}

export function ConfigPage(): ReactNode {
  return <Latest kind="config">{(props) => <ConfigEditor {...props} />}</Latest>;
}

function savedOf({ latest }: EditorProps): Edit {
  if (!latest) return { name: '', body: STARTER, agentType: 'otelcol', fragment: false };
  const { name, agentType, fragment } = latest;
  return { name, body: textOf(latest), agentType, fragment };
}

/** What the server finds in a text that is not saved. */
function useCheck(fleet: string, edit: Edit | undefined): Preview<DraftCheckView> {
  const { body, agentType, fragment } = edit ?? {};
  // The name only stands in for an agent type, and that is given.
  const address = `${configPath({ fleet, kind: 'config', name: 'draft' })}/actions/check`;
  return usePreview(edit && { method: 'POST', path: address, body: { body, agentType, fragment } });
}

function ConfigEditor(props: EditorProps): ReactNode {
  const { fleet, latest } = props;
  const saved = savedOf(props);
  const refusal = useEditRefusal('operate', fleet);
  const isMasked = useRefusal('operate', fleet) !== undefined;
  const draft = useDraft(`config/${fleet}/${saved.name}`, saved, latest?.id);
  const saving = useSaving({ ...props, kind: 'config' }, draft);
  const { body, agentType, fragment } = draft.value;
  const editor = useRef<EditorHandle>(null);

  const isNew = draft.isDirty || !latest;
  const check = useCheck(fleet, isNew && !refusal ? draft.value : undefined);
  const stored = useCoverage(latest);
  const findings = isNew ? check.data : latest;
  const coverage = isNew ? check.data?.coverage : stored.data;
  const marks = useMemo(() => (findings ? marksOf(findings) : []), [findings]);
  const hasErrors = Boolean(findings?.errors.length);
  const isJudged = findings && (!isNew || check.isCurrent);
  const unjudged = check.error || refusal ? 'It could not be checked.' : 'Checking…';

  return (
    <>
      <EditorHeader
        {...props}
        kind="config"
        draft={draft}
        lede={isJudged ? verdictOf(findings, coverage) : unjudged}
      />
      {refusal && (
        <Notice tone="neutral">
          {refusal} {isMasked && 'Secrets are masked for you.'}
        </Notice>
      )}
      {latest && draft.isBehind && <Conflict draft={draft} latest={latest} />}
      <div className="workbench">
        <div className="stack">
          {!latest && !refusal && <Identity draft={draft} />}
          <Card isFlush>
            {refusal ? (
              <Files
                label="Config"
                files={latest?.files ?? [{ key: '', body }]}
                agentType={agentType}
              />
            ) : (
              <Editor
                label="Config"
                text={body}
                onChange={(text) => draft.update({ body: text })}
                ref={editor}
                {...{ agentType, marks }}
              />
            )}
            <FindingList
              marks={marks}
              goTo={refusal ? undefined : (line) => editor.current?.goTo(line)}
            />
          </Card>
          <ErrorNotice error={check.error} />
          {!refusal && (
            <CheckField
              label="It is a fragment, for bundles only"
              value={fragment}
              onChange={(isOn) => draft.update({ fragment: isOn })}
            />
          )}
          <SaveVersion saving={saving} draft={draft} />
        </div>
        <div className="stack">
          <PipelinesCard agentType={agentType} texts={[body]} isPartial={fragment} />
          {!fragment && (
            <CoverageCard
              coverage={coverage}
              error={isNew ? check.error : stored.error}
              hasErrors={hasErrors}
            />
          )}
        </div>
      </div>
      {latest && draft.isDirty && (
        <Card title="Your edit" hint="Against the latest version" isFlush>
          <TextDiff label="Your edit" before={saved.body} after={body} />
        </Card>
      )}
      {latest && !draft.isDirty && <AgainstDefault version={latest} />}
      {latest && <History version={latest} />}
    </>
  );
}

function Identity({ draft }: { draft: Draft<Edit> }): ReactNode {
  const { name, agentType, body } = draft.value;
  function changeType(type: string): void {
    // The starter is a collector's.
    const isUntouched = body === STARTER || body === '';
    const starter = type === 'otelcol' ? STARTER : '';
    draft.update({ agentType: type, body: isUntouched ? starter : body });
  }
  return (
    <div className="field-grid">
      <TextField
        label="Name"
        value={name}
        onChange={(text) => draft.update({ name: text })}
        {...NAME_RULE}
      />
      <SelectField
        label="Agent type"
        options={AGENT_TYPES}
        value={agentType}
        onChange={changeType}
      />
    </div>
  );
}
