import type { ReactNode } from 'react';
import type { AgentView } from '#api';
import type { Query } from '../api/client';
import { Status } from '../kit/status';
import type { Column } from '../kit/table';
import { Time } from '../kit/time';
import { words } from '../text';
import { AgentLink, FleetLink } from './links';

/** What has an operator is a selector, and all else is part of a name. */
export function searchQuery(text: string): Query {
  return /[=!~]/.test(text) ? { match: text } : { search: text.trim() };
}

export function AgentHealth({
  agent,
  isBadge,
}: {
  agent: AgentView;
  isBadge?: boolean;
}): ReactNode {
  const reported = agent.healthy === null ? 'unknown' : agent.healthy ? 'healthy' : 'unhealthy';
  return <Status state={agent.online ? reported : 'offline'} isBadge={isBadge} />;
}

/** Marks what is no collector, such as a Bridge. */
export function KindBadge({ agent }: { agent: AgentView }): ReactNode {
  if (agent.kind === 'collector') return null;
  return (
    <span className="badge">{agent.kind === 'unknown' ? 'Unknown kind' : words(agent.kind)}</span>
  );
}

function Software({ type, kind, collectorVersion, outdated }: AgentView): ReactNode {
  if (kind !== 'collector') return null;
  return (
    <span>
      {type} {collectorVersion} {outdated && <span className="badge">Outdated</span>}
    </span>
  );
}

export const AGENT_COLUMNS: Column<AgentView>[] = [
  {
    name: 'Agent',
    cell: (agent) => (
      <>
        <AgentLink id={agent.id} name={agent.name} /> <KindBadge agent={agent} />
      </>
    ),
  },
  { name: 'Health', cell: (agent) => <AgentHealth agent={agent} /> },
  { name: 'Config', cell: ({ config }) => <Status state={config.status} /> },
  { name: 'Fleet', cell: ({ fleet }) => <FleetLink name={fleet} /> },
  { name: 'Runs', kind: 'minor', cell: (agent) => <Software {...agent} /> },
  { name: 'Since', kind: 'minor', cell: ({ since }) => <Time at={since} /> },
];
