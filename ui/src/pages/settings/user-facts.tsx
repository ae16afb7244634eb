import type { ReactNode } from 'react';
import type { UserView } from '#api';
import { Card, Chips, Facts } from '../../kit/card';
import { Status } from '../../kit/status';
import { Time } from '../../kit/time';
import { words } from '../../text';

const GROUPS_IN_A_ROW = 3;

export function UserRole({ role, disabled }: UserView): ReactNode {
  return disabled ? <Status state="disabled" /> : words(role);
}

export function sourceOf({ source }: UserView): string {
  return source === 'oidc' ? 'Single sign-on' : 'Local';
}

export function FirstGroups({ groups }: UserView): ReactNode {
  const more = groups.length - GROUPS_IN_A_ROW;
  return (
    <>
      <Chips items={groups.slice(0, GROUPS_IN_A_ROW)} />
      {more > 0 && <span className="hint"> and {more} more</span>}
    </>
  );
}

export function ProviderCard(user: UserView): ReactNode {
  const { issuer, subject, groups, confirmedUntil, disabled } = user;
  const hint = disabled
    ? 'Their groups gave them no role at their last sign-in, so they have no access'
    : 'Each sign-in renews their role, their groups and their API tokens';
  return (
    <Card title="Single sign-on" hint={hint}>
      <Facts
        facts={{
          Issuer: issuer,
          Subject: subject,
          Groups: groups.length > 0 ? <Chips items={groups} /> : 'None',
          'Tokens need a new sign-in': !disabled && confirmedUntil && <Time at={confirmedUntil} />,
        }}
      />
    </Card>
  );
}
