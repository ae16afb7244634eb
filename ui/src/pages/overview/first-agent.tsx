import { KeyRound } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AgentView, NewEnrollmentTokenView, Page } from '#api';
import { useRead } from '../../api/reads';
import { LinkButton } from '../../kit/button';
import { Card } from '../../kit/card';
import { ActionButton } from '../../kit/change-form';
import { PageHeader } from '../../kit/page-header';
import { Status } from '../../kit/status';
import { Step, Steps } from '../../kit/steps';
import { SyncFailure } from '../../parts/git';
import { AgentLink } from '../../parts/links';
import { LiveChanges } from '../../parts/live-changes';
import { ConnectionSteps } from '../../parts/token-form';
import { useRefusal } from '../../session/user';

export function FirstAgent(): ReactNode {
  const refusal = useRefusal('administer');
  const [token, setToken] = useState<NewEnrollmentTokenView>();
  const [agent] = useRead<Page<AgentView>>('/agents', { limit: 1 }).data?.items ?? [];
  const creation = { method: 'POST', path: '/enrollment-tokens', body: { name: 'first' } } as const;

  return (
    <div className="stack narrow">
      <PageHeader
        title="Connect your first agent"
        lede="Tidegate manages collectors that connect to it over OpAMP."
      />
      <SyncFailure />
      <Card>
        <Steps>
          <Step title="Create an enrollment token" state={token || agent ? 'done' : 'current'}>
            {!token && !agent && (
              <div className="actions">
                <ActionButton<NewEnrollmentTokenView>
                  request={creation}
                  onDone={setToken}
                  tone="primary"
                  icon={KeyRound}
                  refusal={refusal}
                >
                  Create a token
                </ActionButton>
              </div>
            )}
          </Step>
          <Step title="Start the agent" state={agent ? 'done' : token ? 'current' : 'later'}>
            {token && <ConnectionSteps token={token} />}
            <p role="status">
              {agent && (
                <>
                  <AgentLink id={agent.id} name={agent.name} /> has connected.
                </>
              )}
              {token && !agent && <Status state="running">Waiting for it to connect</Status>}
            </p>
          </Step>
          <Step title="Put it in a fleet" state={agent ? 'current' : 'later'}>
            <p className="hint">A fleet holds configs, and decides which agents get them.</p>
            {agent && (
              <div className="actions">
                <LinkButton to="/fleets/-/new" tone="primary" refusal={refusal}>
                  Create a fleet
                </LinkButton>
              </div>
            )}
          </Step>
        </Steps>
      </Card>
      <LiveChanges />
    </div>
  );
}
