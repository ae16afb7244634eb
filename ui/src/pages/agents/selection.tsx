import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AgentView } from '#api';
import { Button } from '../../kit/button';
import type { Column } from '../../kit/table';
import { number } from '../../text';
import { MembershipButtons } from '../proposals/membership-buttons';

interface Selection {
  agents: AgentView[];
  column: Column<AgentView>;
  clear: () => void;
}

/** It lasts across pages and filters, in the order of choosing. */
export function useSelection(shown: AgentView[]): Selection {
  const [agents, setAgents] = useState<AgentView[]>([]);
  const chosenIds = new Set(agents.map(({ id }) => id));

  function checkbox(label: string, covered: AgentView[]): ReactNode {
    const isOn = covered.every(({ id }) => chosenIds.has(id));
    const others = (): AgentView[] =>
      agents.filter(({ id }) => !covered.some((each) => each.id === id));
    return (
      <input
        type="checkbox"
        aria-label={label}
        checked={isOn}
        onChange={() => setAgents(isOn ? others() : [...others(), ...covered])}
      />
    );
  }

  const column: Column<AgentView> = {
    name: 'Select',
    kind: 'select',
    header: checkbox('Select this page', shown),
    cell: (agent) => checkbox(`Select ${agent.name}`, [agent]),
  };
  return { agents, column, clear: () => setAgents([]) };
}

export function SelectionActions({ agents, clear }: Selection): ReactNode {
  return (
    <>
      <Button tone="quiet" icon={X} onClick={clear}>
        {number(agents.length)} selected
      </Button>
      <MembershipButtons agents={agents} />
    </>
  );
}
