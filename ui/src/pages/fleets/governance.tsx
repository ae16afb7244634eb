import { useState, type ReactNode } from 'react';
import type { FleetView, UserView } from '#api';
import { useAll } from '../../api/reads';
import { Plus, X } from 'lucide-react';
import { Button } from '../../kit/button';
import { CheckField, optionsOf, SelectField, TextField } from '../../kit/fields';
import { useSingleSignOn } from '../../session/single-sign-on';

export type Governance = Pick<FleetView, 'owners' | 'approval'>;

interface GovernanceProps {
  value: Governance;
  onChange: (changes: Partial<Governance>) => void;
}

const asOwner = (group: string): string => `group:${group}`;

function NewGroup({ onAdd }: { onAdd: (owner: string) => void }): ReactNode {
  const [text, setText] = useState('');
  function add(): void {
    const group = text.replace(/^\s*group:/, '').trim();
    if (group) onAdd(asOwner(group));
    setText('');
  }
  return (
    <>
      <TextField
        label="Another group"
        hint="One that nobody has signed in with yet, as the identity provider spells it."
        value={text}
        onChange={setText}
        onKeyDown={(event) => {
          if (event.key !== 'Enter') return;
          event.preventDefault();
          add();
        }}
      />
      <div className="actions">
        <Button icon={Plus} onClick={add}>
          Add group
        </Button>
      </div>
    </>
  );
}

export function GovernanceFields({
  value: { owners, approval },
  onChange,
}: GovernanceProps): ReactNode {
  const users = useAll<UserView>('/users').data ?? [];
  const groups = [...new Set(users.flatMap((user) => user.groups))].sort().map(asOwner);
  const known = [...users.map(({ name }) => name), ...groups];
  const others = known.filter((owner) => !owners.includes(owner));
  const hasGroups = useSingleSignOn() !== undefined;
  const add = (owner: string): void => onChange({ owners: [...new Set([...owners, owner])] });
  return (
    <>
      <SelectField
        label="Add an owner"
        hint="Owners may make every change to this fleet, whatever their role."
        options={optionsOf(others)}
        value=""
        onChange={add}
      />
      {hasGroups && <NewGroup onAdd={add} />}
      {owners.length > 0 && (
        <div className="actions">
          {owners.map((owner) => (
            <Button
              key={owner}
              icon={X}
              aria-label={`Remove owner ${owner}`}
              onClick={() => onChange({ owners: owners.filter((name) => name !== owner) })}
            >
              {owner}
            </Button>
          ))}
        </div>
      )}
      <CheckField
        label="A second user reviews membership changes"
        value={approval.membership}
        onChange={(membership) => onChange({ approval: { ...approval, membership } })}
      />
      <CheckField
        label="A second user reviews all that changes what agents run"
        hint="Rolling back, reverting and disabling a flag never wait."
        value={approval.deploy}
        onChange={(deploy) => onChange({ approval: { ...approval, deploy } })}
      />
    </>
  );
}
