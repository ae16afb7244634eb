import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AgentView } from '#api';
import { usePaged } from '../api/reads';
import { Button } from '../kit/button';
import { CheckField, SearchField } from '../kit/fields';
import { Empty } from '../kit/loaded';
import { PagedTable } from '../kit/table';
import { counted } from '../text';
import { AgentHealth, searchQuery } from './agent-table';

interface AgentPickerProps {
  /** Ids, in the order in which they were chosen. */
  value: string[];
  onChange: (ids: string[]) => void;
}

/** Chooses among the agents that belong to no fleet. */
export function AgentPicker({ value, onChange }: AgentPickerProps): ReactNode {
  const [text, setText] = useState('');
  const query = { available: true, sort: 'name', ...searchQuery(text) };
  const paging = usePaged<AgentView>('/agents', query, 6);
  const check = ({ id, name }: AgentView): ReactNode => (
    <CheckField
      label={name}
      value={value.includes(id)}
      onChange={(isOn) => onChange(isOn ? [...value, id] : value.filter((each) => each !== id))}
    />
  );

  return (
    <div className="stack tight">
      <div className="toolbar">
        <SearchField
          label="Search unassigned agents"
          placeholder="Search unassigned agents"
          value={text}
          onChange={setText}
        />
        {value.length > 0 && (
          <Button icon={X} onClick={() => onChange([])}>
            {counted(value.length, 'agent')} chosen
          </Button>
        )}
      </div>
      <div className="card">
        <div className="card-body flush">
          <PagedTable
            label="Unassigned agents"
            paging={paging}
            keyOf={({ id }) => id}
            columns={[
              { name: 'Agent', cell: check },
              { name: 'Health', cell: (agent) => <AgentHealth agent={agent} /> },
            ]}
            empty={
              <Empty title={text ? 'No unassigned agent matches' : 'No agent is unassigned'} />
            }
          />
        </div>
      </div>
    </div>
  );
}
