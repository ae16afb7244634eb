import type { ReactNode } from 'react';
import type { MembershipPreviewView } from '#api';
import { Warnings } from '../kit/notice';
import { counted } from '../text';
import { AgentSample } from './links';

export function MembershipPreview(preview: MembershipPreviewView): ReactNode {
  const { joining, ownedElsewhere, excluded, warnings } = preview;
  return (
    <>
      <Group {...joining} outcome="would join" />
      {ownedElsewhere.total > 0 && (
        <Group {...ownedElsewhere} outcome="would stay in another fleet" />
      )}
      {excluded.total > 0 && <Group {...excluded} outcome="would stay out, as a person decided" />}
      <Warnings warnings={warnings} />
    </>
  );
}

function Group(group: MembershipPreviewView['joining'] & { outcome: string }): ReactNode {
  return (
    <div>
      <strong>
        {counted(group.total, 'agent')} {group.outcome}
      </strong>
      <AgentSample {...group} />
    </div>
  );
}
