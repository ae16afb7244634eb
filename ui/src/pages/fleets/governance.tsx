import type { ReactNode } from 'react';
import type { FleetView, UserView } from '#api';
import { useAll } from '../../api/reads';
import { X } from 'lucide-react';
import { Button } from '../../kit/button';
import { CheckField, optionsOf, SelectField } from '../../kit/fields';

export type Governance = Pick<FleetView, 'owners' | 'approval'>;

interface GovernanceProps {
  value: Governance;
  onChange: (changes: Partial<Governance>) => void;
}

export function GovernanceFields({
  value: { owners, approval },
  onChange,
}: GovernanceProps): ReactNode {
  const users = useAll<UserView>('/users').data ?? [];
  const others = users.map(({ name }) => name).filter((name) => !owners.includes(name));
  return (
    <>
      <SelectField
        label="Add an owner"
        hint="Owners may make every change to this fleet, whatever their role."
        options={optionsOf(others)}
        value=""
        onChange={(name) => onChange({ owners: [...owners, name] })}
      />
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
