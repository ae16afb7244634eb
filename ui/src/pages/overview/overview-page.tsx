import { useState, type ReactNode } from 'react';
import type { FacetsView, Page } from '#api';
import type { Query } from '../../api/client';
import { useRead } from '../../api/reads';
import { Card } from '../../kit/card';
import { Loaded } from '../../kit/loaded';
import { PageHeader } from '../../kit/page-header';
import { AgentStats, countOf } from '../../parts/agent-stats';
import { Failures } from '../../parts/failures';
import { SyncFailure, useGitStatus } from '../../parts/git';
import { LiveChanges } from '../../parts/live-changes';
import { counted } from '../../text';
import { FleetTable, NewFleetButton } from '../fleets/fleet-table';
import { FirstAgent } from './first-agent';
import { ReleaseBanner } from './release-banner';

export function OverviewPage(): ReactNode {
  const read = useRead<FacetsView>('/agents/facets');
  // The guide stays when the first agent arrives, so that it can say so.
  const [wasEmpty, setWasEmpty] = useState(false);
  if (read.data?.total === 0 && !wasEmpty) setWasEmpty(true);
  return (
    <Loaded read={read} page="Overview">
      {(facets) => (wasEmpty ? <FirstAgent /> : <Overview facets={facets} />)}
    </Loaded>
  );
}

function Overview({ facets }: { facets: FacetsView }): ReactNode {
  return (
    <>
      <PageHeader title="Overview" lede={useVerdict(facets)} />
      <SyncFailure />
      <LiveChanges />
      <Failures />
      <ReleaseBanner />
      <AgentStats facets={facets} list="/agents" />
      <Card title="Fleets" actions={<NewFleetButton />} isFlush>
        <FleetTable limit={10} />
      </Card>
    </>
  );
}

function useTotal(list: string, query: Query): number | undefined {
  return useRead<Page<unknown>>(list, { ...query, limit: 1 }).data?.total;
}

function useVerdict(facets: FacetsView): string {
  const waves = useTotal('/rollouts', { state: 'waiting_approval' });
  const proposals = useTotal('/proposals', { state: 'waiting_approval' });
  const paused = useTotal('/rollouts', { state: 'paused' });
  const sync = useGitStatus().data?.state;
  const failing = countOf(facets.configStatus, 'failed') + countOf(facets.configStatus, 'degraded');
  const unhealthy = countOf(facets.health, 'unhealthy');
  const offline = countOf(facets.health, 'offline');

  const needs = [
    waves && `${counted(waves, 'wave')} to approve`,
    proposals && `${counted(proposals, 'proposal')} to review`,
    paused && counted(paused, 'paused rollout'),
    failing && `${counted(failing, 'agent')} with a failed config`,
    unhealthy && counted(unhealthy, 'unhealthy agent'),
    sync === 'failing' && '1 failing sync from Git',
  ].filter(Boolean);
  if (needs.length > 0) return `${needs.join(', ')}.`;
  if ([waves, proposals, paused, sync].includes(undefined)) return 'Checking…';
  if (offline === 0) return 'Nothing needs you.';
  return `Nothing waits for you, but ${counted(offline, 'agent is', 'agents are')} offline.`;
}
