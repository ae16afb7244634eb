import { ArrowRightLeft, Minus, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AgentView } from '#api';
import { DialogButton } from '../../kit/dialog-button';
import { FleetField } from '../../parts/pickers';
import { refusalFor, useUser } from '../../session/user';
import { counted } from '../../text';
import { ProposalForm } from './proposal-form';

/** Adds these agents to a fleet, or moves or removes them if they share one. */
export function MembershipButtons({ agents }: { agents: AgentView[] }): ReactNode {
  const user = useUser();
  const [fleet = null, ...others] = new Set(agents.map((agent) => agent.fleet));
  const ids = agents.map(({ id }) => id);
  const who = counted(agents.length, 'agent');
  const mixed = others.length > 0 ? 'Select agents of one fleet, or unassigned ones.' : undefined;

  if (fleet === null) {
    const refusal = mixed ?? refusalFor(user, 'govern', user.owns[0]);
    return (
      <DialogButton label="Add to fleet" title={`Add ${who}`} icon={Plus} refusal={refusal}>
        {(close) => <TransferForm from={null} agents={ids} close={close} />}
      </DialogButton>
    );
  }
  const refusal = mixed ?? refusalFor(user, 'govern', fleet);
  return (
    <>
      <DialogButton
        label="Move"
        title={`Move ${who} from ${fleet}`}
        icon={ArrowRightLeft}
        refusal={refusal}
      >
        {(close) => <TransferForm from={fleet} agents={ids} close={close} />}
      </DialogButton>
      <DialogButton
        label="Remove"
        title={`Remove ${who} from ${fleet}`}
        icon={Minus}
        refusal={refusal}
      >
        {(close) => (
          <ProposalForm asked={{ operation: 'remove', fleet, agents: ids }} close={close} />
        )}
      </DialogButton>
    </>
  );
}

interface TransferProps {
  from: string | null;
  agents: string[];
  close: () => void;
}

function TransferForm({ from, agents, close }: TransferProps): ReactNode {
  const [to, setTo] = useState('');
  const asked = from
    ? ({ operation: 'move', fleet: from, to, agents } as const)
    : ({ operation: 'add', fleet: to, agents } as const);
  return (
    <ProposalForm asked={asked} close={close}>
      <FleetField label="To fleet" except={from ?? undefined} value={to} onChange={setTo} />
    </ProposalForm>
  );
}
