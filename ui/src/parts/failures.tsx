import type { ReactNode } from 'react';
import type { FailureView } from '#api';
import { usePaged } from '../api/reads';
import { Card } from '../kit/card';
import { ErrorNotice } from '../kit/notice';
import { Status } from '../kit/status';
import { Pager } from '../kit/table';
import { counted } from '../text';
import { AgentSample, FleetLink, VersionLink } from './links';

/** What is wrong now, one cause to a line. Nothing, if nothing is. */
export function Failures({ fleet }: { fleet?: string }): ReactNode {
  const paging = usePaged<FailureView>('/agents/failures', { fleet }, 5);
  const { data, error } = paging.read;
  if (!data?.total && paging.offset === 0) return <ErrorNotice error={error} />;
  return (
    <Card title="Failures" hint="Grouped by error" isFlush>
      <ul className="items">
        {data?.items.map((failure, index) => (
          <Failure key={index} {...failure} />
        ))}
      </ul>
      <Pager paging={paging} />
    </Card>
  );
}

function Failure({ kind, fleet, version, error, count, agents }: FailureView): ReactNode {
  const who = counted(count, 'agent');
  return (
    <li>
      <div className="spread">
        <Status state="failed">
          <strong>{kind === 'config' ? `Config failed on ${who}` : `${who} unhealthy`}</strong>
        </Status>
        <span className="actions">
          <FleetLink name={fleet} />
          {version && <VersionLink id={version} />}
        </span>
      </div>
      <p className="error-text">{error || 'No error was reported.'}</p>
      <AgentSample agents={agents} total={count} />
    </li>
  );
}
