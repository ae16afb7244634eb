import { Unlink } from 'lucide-react';
import type { ReactNode } from 'react';
import { path } from '../../api/client';
import { ConfirmButton } from '../../kit/change-form';
import { useRefusal } from '../../session/user';

export function DetachButton({ fleet }: { fleet: string }): ReactNode {
  return (
    <ConfirmButton
      label="Detach"
      subject={fleet}
      title={`Detach ${fleet} from Git`}
      icon={Unlink}
      refusal={useRefusal('administer')}
      request={{ method: 'POST', path: path`/fleets/${fleet}/actions/detach` }}
      done="The fleet is detached."
    >
      <p>
        This keeps {fleet} as an ordinary fleet, and changes no agent. A fleet file can take it back
        only with <code>adopt: true</code>.
      </p>
    </ConfirmButton>
  );
}
