import { FileCode, Plus, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ConfigView, FacetsView, FleetView } from '#api';
import { path } from '../../api/client';
import { usePaged, useRead } from '../../api/reads';
import { LinkButton } from '../../kit/button';
import { Card } from '../../kit/card';
import { ConfirmButton } from '../../kit/change-form';
import { Empty, Loaded } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { AgentStats } from '../../parts/agent-stats';
import { Failures } from '../../parts/failures';
import { configPath, VersionLink } from '../../parts/links';
import { LiveChanges } from '../../parts/live-changes';
import { isManaged, useEditRefusal } from '../../session/git-refusal';
import { useRefusal } from '../../session/user';
import { counted, words } from '../../text';
import { useFleet } from './use-fleet';

export function ServingTab(): ReactNode {
  const fleet = useFleet();
  const inGit = isManaged(fleet.git);
  return (
    <>
      <Loaded read={useRead<FacetsView>('/agents/facets', { fleet: fleet.name })}>
        {(facets) => <AgentStats facets={facets} list={path`/fleets/${fleet.name}/members`} />}
      </Loaded>
      <LiveChanges fleet={fleet.name} />
      <Failures fleet={fleet.name} />
      <Defaults fleet={fleet} />
      <div className="columns">
        <Configs fleet={fleet.name} kind="config">
          {inGit
            ? 'Name one under spec.configs in the fleet file.'
            : 'Write one, or import what an agent runs from its page.'}
        </Configs>
        <Configs fleet={fleet.name} kind="bundle">
          A bundle sends several configs together, for the collector to merge.
        </Configs>
      </div>
    </>
  );
}

function Defaults({ fleet }: { fleet: FleetView }): ReactNode {
  const refusal = useRefusal('operate', fleet.name);
  const defaults = Object.entries(fleet.defaults);
  const revert = path`/fleets/${fleet.name}/actions/revert`;
  return (
    <Card
      title="Defaults"
      hint="What members get, unless a rollout, a pin or a flag has them"
      isFlush
    >
      {defaults.length === 0 && (
        <Empty title="Nothing is served yet">
          Members keep their local configs until you roll one out.
        </Empty>
      )}
      <ul className="items">
        {defaults.map(([agentType, version]) => (
          <li key={agentType}>
            <div className="spread">
              <span>
                <VersionLink id={version} /> <span className="hint">for {agentType}</span>
                <NamedInGit fleet={fleet} agentType={agentType} />
              </span>
              <ConfirmButton
                label="Revert"
                subject={agentType}
                about={version}
                tone="danger"
                icon={Undo2}
                refusal={refusal}
                request={{ method: 'POST', path: revert, body: { agentType, from: version } }}
                done="The earlier default is served again."
              >
                <p>
                  This at once returns up to <strong>{counted(fleet.stats.agents, 'agent')}</strong>{' '}
                  to the default that <VersionLink id={version} /> replaced, and ends a live
                  rollout.
                </p>
              </ConfirmButton>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** Leads to the version that may be rolled out again. */
function NamedInGit({ fleet, agentType }: { fleet: FleetView; agentType: string }): ReactNode {
  const named = isManaged(fleet.git) && fleet.git.defaults[agentType];
  if (!named || named === fleet.defaults[agentType]) return null;
  return (
    <span className="hint">
      , while Git names <VersionLink id={named} />
    </span>
  );
}

const COLUMNS: Column<ConfigView>[] = [
  { name: 'Name', cell: (config) => <Link to={configPath(config)}>{config.name}</Link> },
  { name: 'Type', cell: ({ agentType }) => agentType },
  { name: 'Latest version', cell: (config) => <Standing {...config} /> },
];

function Standing({ current, deployed, fragment }: ConfigView): ReactNode {
  if (current === deployed) return <Status state="deployed" />;
  if (deployed) return <Status state="pending">Newer than the default</Status>;
  return <Status state="none">{fragment ? 'Fragment' : 'Not the default'}</Status>;
}

function Configs(props: { fleet: string; kind: ConfigView['kind']; children: string }): ReactNode {
  const { fleet, kind } = props;
  const list = path`/fleets/${fleet}/${`${kind}s`}`;
  const action = (
    <LinkButton to={`${list}/-/new`} icon={Plus} refusal={useEditRefusal('operate', fleet)}>
      New {kind}
    </LinkButton>
  );
  return (
    <Card title={words(`${kind}s`)} actions={action} isFlush>
      <PagedTable
        label={words(`${kind}s`)}
        paging={usePaged<ConfigView>(list)}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={
          <Empty icon={FileCode} title={`No ${kind}s`}>
            {props.children}
          </Empty>
        }
      />
    </Card>
  );
}
