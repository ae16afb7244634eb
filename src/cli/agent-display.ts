import type { FailureView } from '../api/views/agent-totals.js';
import type { AgentView, ComponentsView, EffectiveConfigView } from '../api/views/agent.js';
import type { HealthNode } from '../domain/agent/health.js';
import type { Explanation } from '../domain/offer/explain.js';
import { pairsOf, print, printAligned, printFields, printHeading, printTable } from './output.js';
import { shortTime, type Columns } from './output.js';
import { oneLine } from './printable.js';
import { say } from './say.js';

export const AGENT_COLUMNS: Columns<AgentView> = {
  NAME: (agent) => agent.name,
  ID: (agent) => agent.id,
  KIND: (agent) => agent.kind,
  FLEET: (agent) => agent.fleet,
  STATE: stateOf,
  VERSION: versionOf,
  CONFIG: (agent) => agent.config.status,
};

export const FAILURE_COLUMNS: Columns<FailureView> = {
  AGENTS: (failure) => failure.count,
  KIND: (failure) => failure.kind,
  FLEET: (failure) => failure.fleet,
  VERSION: (failure) => failure.version,
  EXAMPLE: (failure) => failure.agents[0]?.name,
  ERROR: (failure) => failure.error,
};

function versionOf({ collectorVersion, outdated }: AgentView): string | null {
  return outdated ? `${collectorVersion} (outdated)` : collectorVersion;
}

function stateOf({ online, healthy }: AgentView): string {
  if (!online) return 'offline';
  if (healthy === null) return 'online';
  return healthy ? 'healthy' : 'unhealthy';
}

export function printAgent(agent: AgentView): void {
  const { config } = agent;
  printFields({
    Name: agent.name,
    Id: agent.id,
    Kind: agent.bridgeMode ? `${agent.kind} in ${agent.bridgeMode} mode` : agent.kind,
    Type: agent.type,
    Version: versionOf(agent),
    'On order': agent.package
      ? `${agent.package.version}, by rollout ${agent.package.rollout}`
      : undefined,
    Fleet: agent.fleet,
    'Conflict between': agent.conflicts.join(', ') || undefined,
    'Excluded from': agent.excludedFrom.join(', ') || undefined,
    'Claimed by': agent.claimedBy ? `proposal ${agent.claimedBy}` : undefined,
    State: stateOf(agent),
    Error: agent.error ?? undefined,
    [agent.online ? 'Online since' : 'Offline since']: shortTime(agent.since),
    Transport: agent.transport,
    Restarts: agent.restarts,
    Config: config.flapping ? `${config.status}, and held still as flapping` : config.status,
    'Config error': config.error ?? undefined,
    'Should run': config.desired,
    Runs: config.running,
    Labels: pairsOf(agent.labels),
    Tags: pairsOf(agent.tags),
    Capabilities: agent.capabilities.join(', '),
  });

  printHeading('Attributes');
  const attributes = Object.entries(agent.attributes)
    .map(
      ([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)] as const,
    )
    .sort(([a], [b]) => a.localeCompare(b));
  printFields(Object.fromEntries(attributes), '  ');

  if (!agent.health) return;
  printHeading(agent.online ? 'Health' : 'Health, as last reported');
  print(healthLines(agent.name, agent.health, '  ').join('\n'));
}

function healthLines(name: string, node: HealthNode, indent: string): string[] {
  const words = [`${node.healthy ? '✓' : '✗'} ${name}`, node.status, node.error].filter(Boolean);
  const children = Object.entries(node.components).flatMap(([childName, child]) =>
    healthLines(childName, child, `${indent}  `),
  );
  return [indent + oneLine(words.join('  ')), ...children];
}

export function printExplanation(explanation: Explanation): void {
  const { fleet, version, source, exportTap, steps } = explanation;
  const offered = `${version ?? 'no version'}${exportTap ? ', with the export tap' : ''}`;
  printFields({ Fleet: fleet, Offered: offered, Source: source });
  print();
  printAligned(steps.map(({ step, outcome, reason }) => [`${step}: ${outcome}`, oneLine(reason)]));
}

export function printEffectiveConfig({ files }: EffectiveConfigView): void {
  if (files.length === 0) say.warn('the agent has reported no effective config');
  for (const { key, body } of files) {
    if (files.length > 1) print(`# ----- ${oneLine(key)} -----`);
    if (body !== null) print(body.replace(/\r?\n$/, ''));
    else say.warn(`"${key}" is not stored: it comes from a Bridge, or could not be redacted`);
  }
}

export function printComponents({ components }: ComponentsView): void {
  if (components === null) {
    say.warn('the agent has not reported its components');
    return say.next('set capabilities.reports_available_components: true in its supervisor');
  }
  const rows = Object.entries(components).flatMap(([kind, modules]) =>
    Object.entries(modules).map(([type, module]) => ({ kind, type, module })),
  );
  rows.sort((a, b) => a.kind.localeCompare(b.kind) || a.type.localeCompare(b.type));
  printTable(rows, {
    KIND: (row) => row.kind,
    TYPE: (row) => row.type,
    MODULE: (row) => row.module,
  });
}
