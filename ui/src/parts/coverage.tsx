import type { ReactNode } from 'react';
import type { Coverage } from '#api';
import type { ApiError } from '../api/client';
import { Bar, Legend } from '../kit/bar';
import { Card, Chips, More } from '../kit/card';
import { Skeleton } from '../kit/loaded';
import { ErrorNotice } from '../kit/notice';
import { Status } from '../kit/status';
import { counted, number, shortId } from '../text';
import { AgentSample } from './links';

export function CoverageBar({ coverage }: { coverage: Coverage }): ReactNode {
  const { total, supported, missing, unknown, missingByComponent, builds } = coverage;
  if (total === 0) return <p className="hint">The fleet has no agents of this type yet.</p>;
  const counts = { supported, missing, unknown };
  return (
    <div className="stack tight">
      <p>
        <strong>{number(supported)}</strong> of {counted(total, 'agent')} are known to have every
        component.
      </p>
      <Bar counts={counts} isTall />
      <Legend counts={counts} />
      {Object.entries(missingByComponent).map(([component, agents]) => (
        <p key={component}>
          <Chips items={[component]} /> is missing on {counted(agents, 'agent')}.
        </p>
      ))}
      <More summary={`By build (${builds.length})`}>
        {builds.map((build) => (
          <Build key={build.build} {...build} />
        ))}
      </More>
    </div>
  );
}

function Build(build: Coverage['builds'][number]): ReactNode {
  const name = build.build ? `build ${shortId(build.build)}` : 'no reported build';
  return (
    <div className="stack tight">
      <Status state={build.verdict}>
        {counted(build.agents, 'agent')} with {name}
      </Status>
      <Chips items={[...build.collectorVersions, ...build.missing.map((each) => `no ${each}`)]} />
      <AgentSample agents={build.sample} total={build.agents} />
    </div>
  );
}

interface CoverageCardProps {
  coverage: Coverage | undefined;
  error: ApiError | null;
  hasErrors: boolean;
}

export function CoverageCard({ coverage, error, hasErrors }: CoverageCardProps): ReactNode {
  function content(): ReactNode {
    if (hasErrors) return <Status state="unknown">Unknown until its errors are mended</Status>;
    if (coverage) return <CoverageBar coverage={coverage} />;
    return error ? <ErrorNotice error={error} /> : <Skeleton />;
  }
  return <Card title="Coverage">{content()}</Card>;
}
