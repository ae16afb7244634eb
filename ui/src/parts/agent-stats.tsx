import type { ReactNode } from 'react';
import type { FacetsView } from '#api';
import { withQuery, type Query } from '../api/client';
import { Stats, type Stat } from '../kit/stats';

export function countOf(facet: FacetsView['health'], wanted: string | null): number {
  return facet.find(({ value }) => value === wanted)?.count ?? 0;
}

/** Counts of agents. Each links to `list`, filtered to just those. */
export function AgentStats({ facets, list }: { facets: FacetsView; list: string }): ReactNode {
  const stat = (label: string, count: number, filter: Query, state?: string): Stat => ({
    label,
    count,
    state,
    to: withQuery(list, filter),
  });
  const byHealth = (health: string, label: string): Stat =>
    stat(label, countOf(facets.health, health), { health }, health);
  const byConfig = (configStatus: string, label: string): Stat =>
    stat(label, countOf(facets.configStatus, configStatus), { configStatus }, configStatus);

  const always = [
    stat('Agents', facets.total, {}),
    byHealth('healthy', 'Healthy'),
    byHealth('unhealthy', 'Unhealthy'),
    byHealth('offline', 'Offline'),
    byConfig('applied', 'In sync'),
  ];
  const ifAny = [
    byConfig('failed', 'Config failed'),
    byConfig('degraded', 'Degraded'),
    byHealth('unknown', 'Health unknown'),
    stat('Unassigned', countOf(facets.fleet, null), { assigned: false }),
  ];
  return <Stats stats={[...always, ...ifAny.filter(({ count }) => count > 0)]} />;
}
