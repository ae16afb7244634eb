import type { FleetView } from '../api/views/fleet.js';
import type { MembershipPreviewView } from '../api/views/membership.js';
import type { FleetCollectorsView } from '../api/views/upgrade.js';
import { shortRevision } from '../domain/gitops/revision.js';
import { counted } from '../domain/text.js';
import { pairsOf, print, printFields, printHeading, printTable } from './output.js';
import type { Cell, Columns } from './output.js';
import { policyFields } from './policy.js';
import { oneLine } from './printable.js';
import { executorText } from './rollout-display.js';
import { say } from './say.js';

export const FLEET_COLUMNS: Columns<FleetView> = {
  NAME: (fleet) => fleet.name,
  AGENTS: (fleet) => fleet.stats.agents,
  ONLINE: (fleet) => fleet.stats.online,
  HEALTHY: (fleet) => fleet.stats.healthy,
  'IN SYNC': (fleet) => fleet.stats.inSync,
  FAILING: (fleet) => fleet.stats.failing,
  DEFAULTS: (fleet) => pairsOf(fleet.defaults),
};

export async function printFleet(fleet: FleetView, collectors: FleetCollectorsView): Promise<void> {
  const { formatSelector } = await import('../domain/selector/text.js');
  const { agents, online, healthy, inSync, failing } = fleet.stats;
  printFields({
    Name: fleet.name,
    Git: fleet.git ? gitText(fleet.git) : undefined,
    Owners: fleet.owners.join(', '),
    Approval: approvalText(fleet.approval),
    Agents: `${agents}: ${online} online, ${healthy} healthy, ${inSync} in sync, ${failing} failing`,
    Defaults: pairsOf(fleet.defaults),
    Bridges: fleet.bridge.manage ? `managed if standalone, as ${fleet.bridge.configKey}` : 'locked',
    'Export tap': fleet.exportTap ? tapText(fleet.exportTap) : undefined,
  });
  printHeading('Rules');
  if (fleet.rules.length === 0) print('  none');
  for (const { match, enabled } of fleet.rules) {
    print(`  ${oneLine(formatSelector(match))}${enabled ? '' : '  (disabled)'}`);
  }
  printHeading('Rollout policy');
  printFields(policyFields(fleet.policy), '  ');
  printHeading('Collector');
  printFields(collectorFields(fleet, collectors), '  ');
}

function collectorFields(
  { collector }: FleetView,
  { versions, newest }: FleetCollectorsView,
): Record<string, Cell> {
  const running = versions.map(({ version, agents }) => `${agents} on ${version ?? 'unknown'}`);
  return {
    Distribution: collector.distribution,
    Target: collector.version,
    Running: running.join(', '),
    Newest: newest ?? undefined,
    Executor: executorText(collector),
    Packages: collector.packageUrl ?? undefined,
    Checksums: collector.checksumUrl ?? undefined,
    Downgrades: collector.allowDowngrade ? 'allowed' : 'refused',
  };
}

function gitText({ file, revision, orphaned }: NonNullable<FleetView['git']>): string {
  const since = shortRevision(revision);
  return orphaned
    ? `orphaned: gone from ${file} since ${since}`
    : `${file}, last changed by ${since}`;
}

function tapText({ endpoint, headers }: NonNullable<FleetView['exportTap']>): string {
  const names = Object.keys(headers);
  return names.length > 0 ? `${endpoint}, with ${names.join(', ')}` : endpoint;
}

function approvalText({ membership, deploy }: FleetView['approval']): string {
  const governed = [membership && 'membership', deploy && 'deploys'].filter(Boolean);
  return governed.length > 0 ? `needed for ${governed.join(' and ')}` : 'not needed';
}

export function printMembershipPreview(preview: MembershipPreviewView): void {
  printSample(preview.joining, 'would join');
  printOutsiders(preview);
  for (const { message } of preview.warnings ?? []) say.warn(message);
  say.done('this was a dry run: nothing changed');
}

/** The agents that rules match, and still would not take. */
export function printOutsiders({ ownedElsewhere, excluded }: MembershipPreviewView): void {
  const groups = [
    [ownedElsewhere, 'would match, but stay in another fleet'],
    [excluded, 'would match, but stay excluded until someone adds them'],
  ] as const;
  for (const [sample, fate] of groups.filter(([{ total }]) => total > 0)) {
    print();
    printSample(sample, fate);
  }
}

function printSample({ total, agents }: MembershipPreviewView['joining'], fate: string): void {
  const extent = agents.length < total ? `; these are the first ${agents.length}` : '';
  print(`${counted(total, 'agent')} ${fate}${extent}`);
  if (total === 0) return;
  printTable(agents, { NAME: ({ name }) => name, ID: ({ id }) => id, KIND: ({ kind }) => kind });
}
