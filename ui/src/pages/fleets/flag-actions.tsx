import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { FlagView, PreviewedFlagView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { ConfirmButton } from '../../kit/change-form';
import { Loaded } from '../../kit/loaded';
import { Warnings } from '../../kit/notice';
import { gitRefusalToSwitch, useEditRefusal, useGitLink } from '../../session/git-refusal';
import { useRefusal } from '../../session/user';
import { counted, sum } from '../../text';

export function flagPath({ fleet, name }: Pick<FlagView, 'fleet' | 'name'>): string {
  return path`/fleets/${fleet}/flags/${name}`;
}

export function reachOf({ preview }: PreviewedFlagView): string {
  return counted(sum(preview.map(({ reached }) => reached)), 'agent');
}

export function FlagSwitch({ flag }: { flag: FlagView }): ReactNode {
  const action = flag.enabled ? 'disable' : 'enable';
  const ofGit = gitRefusalToSwitch(useGitLink(flag.fleet), flag);
  const ofRole = useRefusal('operate', flag.fleet);
  return (
    <ConfirmButton
      label={flag.enabled ? 'Disable' : 'Enable'}
      subject={flag.name}
      refusal={ofGit ?? ofRole}
      request={{ method: 'POST', path: `${flagPath(flag)}/actions/${action}` }}
      done={`The flag is ${action}d.`}
    >
      <Reach flag={flag} />
    </ConfirmButton>
  );
}

export function DeleteFlag({ flag }: { flag: FlagView }): ReactNode {
  const navigate = useNavigate();
  return (
    <ConfirmButton
      label="Delete"
      tone="danger"
      icon={Trash2}
      refusal={useEditRefusal('operate', flag.fleet)}
      request={{ method: 'DELETE', path: flagPath(flag) }}
      done="The flag is deleted."
      onDone={() => void navigate(path`/fleets/${flag.fleet}/flags`)}
    >
      {flag.enabled ? <Reach flag={flag} /> : <p>It is disabled, so this reaches no agent.</p>}
    </ConfirmButton>
  );
}

/** What switching the flag does. */
function Reach({ flag }: { flag: FlagView }): ReactNode {
  return (
    <Loaded read={useRead<PreviewedFlagView>(flagPath(flag))}>
      {(previewed) => (
        <>
          <p>
            This at once takes <strong>{reachOf(previewed)}</strong>{' '}
            {flag.enabled ? 'off its variants' : 'to its variants'}.
          </p>
          {!flag.enabled && <Warnings warnings={previewed.warnings} />}
        </>
      )}
    </Loaded>
  );
}
