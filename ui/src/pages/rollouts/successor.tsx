import type { ReactNode } from 'react';
import type { Page, RolloutView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { LinkButton } from '../../kit/button';

/** Leads to the rollout that replaced this one, which began in the instant that this one ended. */
export function SuccessorLink({ fleet, endedAt, supersededBy }: RolloutView): ReactNode {
  const successor = useRead<Page<RolloutView>>('/rollouts', { fleet }).data?.items.find(
    ({ createdAt, version, collectorVersion }) =>
      createdAt === endedAt && (version ?? collectorVersion) === supersededBy,
  );
  if (!successor) return null;
  return <LinkButton to={path`/rollouts/${successor.id}`}>See the newer rollout</LinkButton>;
}
