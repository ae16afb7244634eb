import { Import } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { AgentView, EffectiveConfigView, ImportPreviewView, VersionView } from '#api';
import { path, type Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { useRead } from '../../api/reads';
import { Editor } from '../../code';
import { Card } from '../../kit/card';
import { ChangeForm } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { isName, NAME_RULE, SelectField, TextField } from '../../kit/fields';
import { Empty, Loaded, Previewed } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { Time } from '../../kit/time';
import { Files } from '../../parts/files';
import { configPath, useVersion, VersionLink } from '../../parts/links';
import { FleetField } from '../../parts/pickers';
import { gitRefusal, useGitLink } from '../../session/git-refusal';
import { refusalFor, useUser } from '../../session/user';

export function AgentConfigs({ agent }: { agent: AgentView }): ReactNode {
  return (
    <div className="columns">
      <Desired id={agent.config.desired} />
      <Effective agent={agent} />
    </div>
  );
}

function Desired({ id }: { id: string | null }): ReactNode {
  const read = useVersion(id);
  return (
    <Card title="Desired config" hint={id ? <VersionLink id={id} /> : 'From Tidegate'} isFlush>
      {id ? (
        <Loaded read={read}>{(version) => <Files label="Desired config" {...version} />}</Loaded>
      ) : (
        <Empty title="None">It runs on its local config.</Empty>
      )}
    </Card>
  );
}

function Effective({ agent }: { agent: AgentView }): ReactNode {
  const read = useRead<EffectiveConfigView>(path`/agents/${agent.id}/effective-config`);
  const { reportedAt, files = [] } = read.data ?? {};
  const keys = files.filter(({ body }) => body !== null).map(({ key }) => key);
  const refusal = refusalFor(useUser(), 'operate', agent.fleet);
  const action = keys.length > 0 && (
    <DialogButton label="Import" title="Save it as a config" icon={Import} refusal={refusal} isWide>
      {(close) => <ImportForm {...{ agent, keys, close }} />}
    </DialogButton>
  );
  const hint = reportedAt ? (
    <>
      Reported <Time at={reportedAt} />, secrets masked
    </>
  ) : (
    'From the agent'
  );

  return (
    <Card title="Effective config" hint={hint} actions={action} isFlush>
      <Loaded read={read}>
        {() =>
          files.length > 0 ? (
            <Files label="Effective config" files={files} agentType={agent.type} />
          ) : (
            <Empty title="Not reported" />
          )
        }
      </Loaded>
    </Card>
  );
}

function ImportForm(props: { agent: AgentView; keys: string[]; close: () => void }): ReactNode {
  const { agent, keys, close } = props;
  const navigate = useNavigate();
  const [fleet, setFleet] = useState(agent.fleet ?? '');
  const [name, setName] = useState('imported');
  const [key, setKey] = useState(keys[0] ?? '');
  const request: Request = {
    method: 'POST',
    path: path`/fleets/${fleet}/configs/${name}/actions/import`,
    body: { agent: agent.id, key },
  };
  // The button stays usable, since another fleet can be chosen here.
  const refusal = gitRefusal(useGitLink(fleet));
  const isReady = fleet !== '' && isName(name) && !refusal;
  const preview = usePreview<ImportPreviewView>(isReady ? dryRun(request) : undefined);

  return (
    <ChangeForm<VersionView>
      request={request}
      verb="Import"
      refusal={refusal}
      done="Saved. It reaches no agent yet."
      onDone={(version) => void navigate(configPath(version))}
      close={close}
    >
      <div className="field-grid">
        <FleetField label="Fleet" value={fleet} onChange={setFleet} />
        <TextField label="Config" value={name} onChange={setName} {...NAME_RULE} />
        {keys.length > 1 && (
          <SelectField
            label="File"
            options={keys.map((each) => [each, each || 'Without a name'] as const)}
            value={key}
            onChange={setKey}
          />
        )}
      </div>
      {refusal && <Notice tone="neutral">{refusal}</Notice>}
      {isReady && (
        <Previewed preview={preview}>
          {({ body, agentType }) => (
            <div className="framed-code">
              <Editor label="What would be saved" text={body} agentType={agentType} />
            </div>
          )}
        </Previewed>
      )}
    </ChangeForm>
  );
}
