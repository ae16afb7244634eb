import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Outlet } from 'react-router';
import type { FleetView } from '#api';
import { path, type Tagged } from '../../api/client';
import { useRead } from '../../api/reads';
import { useSegment } from '../../kit/address';
import { DialogButton } from '../../kit/dialog-button';
import { Loaded } from '../../kit/loaded';
import { PageHeader, Tabs } from '../../kit/page-header';
import { AgentPicker } from '../../parts/agent-picker';
import { GitMark } from '../../parts/git';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';
import { AgentBrowser } from '../agents/agent-browser';
import { AuditBrowser } from '../audit/audit-browser';
import { ProposalForm } from '../proposals/proposal-form';
import { GitNotices, GitOrigin } from './git-notices';
import { useFleet } from './use-fleet';

const TABS = {
  '': 'Serving',
  '/flags': 'Flags',
  '/members': 'Members',
  '/rules': 'Rules',
  '/collector': 'Collector',
  '/build': 'Build',
  '/audit': 'Audit',
  '/settings': 'Settings',
};

export function FleetPage(): ReactNode {
  const address = path`/fleets/${useSegment('fleet')}`;
  const read = useRead<Tagged<FleetView>>(address);
  const places = Object.entries(TABS).map(([tab, label]) => [address + tab, label] as const);
  return (
    <Loaded read={read} page="Fleet">
      {(fleet) => (
        <>
          <PageHeader
            title={fleet.name}
            trail={[['/fleets', 'Fleets']]}
            badges={fleet.git && <GitMark link={fleet.git} isBadge />}
            lede={
              <>
                {describe(fleet)} {fleet.git && <GitOrigin {...fleet.git} />}
              </>
            }
          >
            <AddAgents fleet={fleet.name} />
          </PageHeader>
          {fleet.git && <GitNotices fleet={fleet.name} link={fleet.git} />}
          <Tabs label="Fleet" places={places} />
          <Outlet key={fleet.name} context={fleet} />
        </>
      )}
    </Loaded>
  );
}

function describe({ stats, owners, approval }: FleetView): string {
  const reviewed = [approval.deploy && 'deploys', approval.membership && 'membership changes'];
  const reviews = reviewed.filter(Boolean).join(' and ');
  return [
    `${counted(stats.agents, 'agent')}.`,
    owners.length > 0 ? `Owned by ${owners.join(', ')}.` : '',
    reviews && `A second user reviews ${reviews}.`,
  ].join(' ');
}

function AddAgents({ fleet }: { fleet: string }): ReactNode {
  return (
    <DialogButton label="Add agents" icon={Plus} refusal={useRefusal('govern', fleet)} isWide>
      {(close) => <AdditionForm fleet={fleet} close={close} />}
    </DialogButton>
  );
}

function AdditionForm({ fleet, close }: { fleet: string; close: () => void }): ReactNode {
  const [agents, setAgents] = useState<string[]>([]);
  return (
    <ProposalForm asked={{ operation: 'add', fleet, agents }} close={close}>
      <AgentPicker value={agents} onChange={setAgents} />
    </ProposalForm>
  );
}

export function MembersTab(): ReactNode {
  return <AgentBrowser fleet={useFleet().name} />;
}

export function FleetAuditTab(): ReactNode {
  return <AuditBrowser fleet={useFleet().name} />;
}
