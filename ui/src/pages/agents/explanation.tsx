import type { ReactNode } from 'react';
import type { AgentView, Explanation } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { Card } from '../../kit/card';
import { Loaded } from '../../kit/loaded';
import { Step, Steps } from '../../kit/steps';
import { VersionLink } from '../../parts/links';
import { withShortIds, words } from '../../text';

export function ExplanationCard({ agent }: { agent: AgentView }): ReactNode {
  const read = useRead<Explanation>(path`/agents/${agent.id}/explain`);
  return (
    <Card title="Why it runs this">
      <Loaded read={read}>
        {({ steps, version, exportTap }) => (
          <Steps>
            {steps.map(({ step, outcome, reason }, index) => (
              <Step key={index} title={words(step)} state={outcome}>
                <p className={outcome === 'passed' ? 'hint' : undefined}>{withShortIds(reason)}</p>
              </Step>
            ))}
            <Step
              title={version ? 'Offered' : 'Offered nothing'}
              state={version ? 'done' : 'later'}
            >
              {version && (
                <p>
                  <VersionLink id={version} />
                  {exportTap && ', with the export tap'}
                </p>
              )}
            </Step>
          </Steps>
        )}
      </Loaded>
    </Card>
  );
}
