import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { AgentView } from '#api';
import { path, type Tagged } from '../../api/client';
import { useRead } from '../../api/reads';
import { useSegment } from '../../kit/address';
import { Card } from '../../kit/card';
import { Loaded } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { PageHeader } from '../../kit/page-header';
import { Status } from '../../kit/status';
import { Time } from '../../kit/time';
import { AgentHealth, KindBadge } from '../../parts/agent-table';
import { AuditTable } from '../../parts/audit-table';
import { FleetLink, VersionLink } from '../../parts/links';
import { AgentActions, RetryConfig } from './agent-actions';
import { AgentConfigs } from './agent-configs';
import { AgentFacts } from './agent-facts';
import { ExplanationCard } from './explanation';
import { HealthCard } from './health-tree';

export function AgentPage(): ReactNode {
  const read = useRead<Tagged<AgentView>>(path`/agents/${useSegment('id')}`);
  return (
    <Loaded read={read} page="Agent">
      {(agent) => (
        <>
          <PageHeader
            title={agent.name}
            trail={[['/agents', 'Agents']]}
            badges={<Badges agent={agent} />}
            lede={<Lede {...agent} />}
          >
            <AgentActions agent={agent} />
          </PageHeader>
          <Troubles agent={agent} />
          <div className="columns">
            <div className="stack">
              <ExplanationCard agent={agent} />
              <HealthCard agent={agent} />
            </div>
            <AgentFacts agent={agent} />
          </div>
          <AgentConfigs agent={agent} />
          <Card title="History" isFlush>
            <AuditTable query={{ agent: agent.id }} fleet={agent.fleet} limit={10} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

function Badges({ agent }: { agent: AgentView }): ReactNode {
  return (
    <>
      <KindBadge agent={agent} />
      <AgentHealth agent={agent} isBadge />
      <Status state={agent.config.status} isBadge />
    </>
  );
}

function Lede({ online, since, fleet, config }: AgentView): ReactNode {
  return (
    <>
      {online ? 'Connected' : 'Went offline'} <Time at={since} />.{' '}
      {fleet === null ? (
        'In no fleet'
      ) : (
        <>
          In <FleetLink name={fleet} />
        </>
      )}
      {config.running && (
        <>
          , and {online ? 'runs' : 'last ran'} <VersionLink id={config.running} />
        </>
      )}
      .
    </>
  );
}

function Troubles({ agent }: { agent: AgentView }): ReactNode {
  const { config, conflicts, claimedBy } = agent;
  return (
    <>
      {(config.error !== null || config.flapping) && (
        <Notice
          tone="bad"
          title={config.flapping ? 'It keeps restarting on its config' : 'Its config failed'}
          actions={<RetryConfig agent={agent} />}
        >
          <p className="error-text">{config.error}</p>
        </Notice>
      )}
      {conflicts.length > 0 && (
        <Notice tone="warn" title="Several fleets claim it, so it joins none">
          The rules of {conflicts.join(', ')} match it. Add it to one, or narrow their rules.
        </Notice>
      )}
      {claimedBy && (
        <Notice tone="active">
          <Link to={path`/proposals/${claimedBy}`}>A running proposal</Link> holds this agent.
        </Notice>
      )}
    </>
  );
}
