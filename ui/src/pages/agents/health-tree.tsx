import type { ReactNode } from 'react';
import type { AgentView, HealthNode } from '#api';
import { Card } from '../../kit/card';
import { Status } from '../../kit/status';

export function HealthCard({ agent }: { agent: AgentView }): ReactNode {
  const { health, online, name } = agent;
  return (
    <Card title="Health" hint={health && !online && 'Its last report, before it went offline'}>
      {health ? (
        <ul className="tree">
          <Branch name={name} node={health} isCurrent={online} />
        </ul>
      ) : (
        <Status state="unknown">It reports no health.</Status>
      )}
    </Card>
  );
}

interface BranchProps {
  name: string;
  node: HealthNode;
  /** An old report of good health is no evidence of it now. */
  isCurrent: boolean;
}

function Branch({ name, node, isCurrent }: BranchProps): ReactNode {
  const children = Object.entries(node.components);
  const good = isCurrent ? 'healthy' : 'unknown';
  return (
    <li>
      <div className="spread">
        <Status state={node.healthy ? good : 'unhealthy'}>{name}</Status>
        <span className="hint">{node.status || (node.healthy ? 'healthy' : 'unhealthy')}</span>
      </div>
      {node.error && <p className="error-text">{node.error}</p>}
      {children.length > 0 && (
        <ul>
          {children.map(([key, child]) => (
            <Branch key={key} name={key} node={child} isCurrent={isCurrent} />
          ))}
        </ul>
      )}
    </li>
  );
}
