import type { ReactNode } from 'react';
import { PipelineGraph } from '../../code';
import { Card } from '../../kit/card';

interface PipelinesCardProps {
  agentType: string;
  texts: string[];
  isPartial: boolean;
}

/** Only a collector's config has pipelines. */
export function PipelinesCard({ agentType, ...graph }: PipelinesCardProps): ReactNode {
  if (agentType !== 'otelcol') return null;
  return (
    <Card title="Pipelines" isFlush>
      <PipelineGraph {...graph} />
    </Card>
  );
}
