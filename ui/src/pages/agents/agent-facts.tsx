import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { AgentView, ComponentsView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { Card, Chips, Facts, More, pairsOf } from '../../kit/card';
import { Loaded } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { Time } from '../../kit/time';
import { words } from '../../text';

export function AgentFacts({ agent }: { agent: AgentView }): ReactNode {
  const { collectorVersion, outdated, labels, tags, lastUnhealthyAt } = agent;
  const chips = (pairs: Record<string, string>): ReactNode =>
    Object.keys(pairs).length > 0 && <Chips items={pairsOf(pairs)} />;
  const attributes = Object.entries(agent.attributes).map(([key, value]): [string, ReactNode] => [
    key,
    <code key={key}>{typeof value === 'string' ? value : JSON.stringify(value)}</code>,
  ]);

  return (
    <Card title="Details">
      <Facts
        facts={{
          Type: agent.kind === 'collector' ? agent.type : words(agent.kind),
          'Bridge mode': agent.bridgeMode,
          Version: collectorVersion && (
            <>
              {collectorVersion} {outdated && <Status state="outdated" isBadge />}
            </>
          ),
          'On order': agent.package && (
            <Link to={path`/rollouts/${agent.package.rollout}`}>{agent.package.version}</Link>
          ),
          Transport: agent.transport,
          Restarts: agent.restarts,
          'Last unhealthy': lastUnhealthyAt && <Time at={lastUnhealthyAt} />,
          'First seen': <Time at={agent.createdAt} />,
          'Excluded from': agent.excludedFrom.join(', '),
          Labels: chips(labels),
          Tags: chips(tags),
          Id: <code>{agent.id}</code>,
          'Instance uid': <code>{agent.instanceUid}</code>,
        }}
      />
      <h3>Attributes</h3>
      <Facts facts={Object.fromEntries(attributes)} />
      <div className="stack tight">
        <More summary="Capabilities">
          <Chips items={agent.capabilities} />
        </More>
        <More summary="Components of its build">
          <Components id={agent.id} />
        </More>
      </div>
    </Card>
  );
}

function Components({ id }: { id: string }): ReactNode {
  return (
    <Loaded read={useRead<ComponentsView>(path`/agents/${id}/components`)}>
      {({ components }) => {
        if (!components) return <Status state="unknown">It has not reported them.</Status>;
        return Object.entries(components).map(([kind, types]) => (
          <div key={kind} className="stack tight">
            <strong>{words(kind)}</strong>
            <Chips items={Object.keys(types)} />
          </div>
        ));
      }}
    </Loaded>
  );
}
