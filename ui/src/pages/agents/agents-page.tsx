import { Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import { LinkButton } from '../../kit/button';
import { PageHeader } from '../../kit/page-header';
import { AgentBrowser } from './agent-browser';

export function AgentsPage(): ReactNode {
  return (
    <>
      <PageHeader title="Agents">
        <LinkButton to="/settings" icon={Plug}>
          Connect agents
        </LinkButton>
      </PageHeader>
      <AgentBrowser />
    </>
  );
}
