import { Option, type Command } from 'commander';
import type { FailureView } from '../api/views/agent-totals.js';
import type { AgentView } from '../api/views/agent.js';
import { AGENT_COLUMNS, FAILURE_COLUMNS } from './agent-display.js';
import { connect } from './connect.js';
import { listCommand, type ListOptions } from './options.js';
import { presentList } from './output.js';
import { explainOutdated } from './tracker.js';

/** These go to the API as they are typed. */
const TEXT_FILTERS = [
  'fleet',
  'kind',
  'type',
  'health',
  'configStatus',
  'collectorVersion',
  'enrollmentToken',
  'search',
  'match',
] as const;

interface AgentFilters extends ListOptions, Partial<Record<(typeof TEXT_FILTERS)[number], string>> {
  unassigned?: boolean;
  available?: boolean;
  online?: boolean;
  offline?: boolean;
  healthy?: boolean;
  unhealthy?: boolean;
  outdated?: boolean;
  sort?: string;
}

export function addAgentListCommands(agents: Command): void {
  listCommand(agents, 'list', 'List agents.')
    .option('--fleet <fleet>', 'only members of this fleet')
    .addOption(new Option('--unassigned', 'only agents without a fleet').conflicts('fleet'))
    .addOption(new Option('--available', 'only those that a proposal could add').conflicts('fleet'))
    .option('--kind <kind>', 'only this kind: collector, bridge, updater or unknown')
    .option('--type <type>', 'only this agent type, such as otelcol')
    .option('--online', 'only agents that are online')
    .addOption(new Option('--offline', 'only agents that are offline').conflicts('online'))
    .option('--healthy', 'only healthy agents')
    .addOption(new Option('--unhealthy', 'only unhealthy agents').conflicts('healthy'))
    .option('--health <state>', 'only this health: healthy, unhealthy, unknown or offline')
    .option(
      '--config-status <status>',
      'only this config status: none, pending, applying, applied, degraded or failed',
    )
    .option('--collector-version <version>', 'only collectors that report this version')
    .option('--outdated', 'only collectors below the newest stable release')
    .option('--enrollment-token <id>', 'only those that connect with this token')
    .option('--search <text>', 'only those whose name holds this, or whose id starts with it')
    .option('--match <selector>', 'only those that match, such as host.name=web-*,labels.env=prod')
    .option('--sort <order>', 'by name or id (default: name, but id with --json)')
    .action(list);

  listCommand(agents, 'failures', 'List what is wrong with agents now, grouped by error.')
    .option('--fleet <fleet>', 'only members of this fleet')
    .action(failures);
}

async function list(options: AgentFilters): Promise<void> {
  const texts = Object.fromEntries(TEXT_FILTERS.map((name) => [name, options[name]]));
  const states = {
    assigned: options.unassigned ? false : undefined,
    available: options.available,
    online: options.offline ? false : options.online,
    healthy: options.unhealthy ? false : options.healthy,
    outdated: options.outdated,
  };
  // The API lists by id, in which people see no order.
  const sort = options.sort ?? (options.json ? undefined : 'name');
  const api = await connect();
  const page = await api.list<AgentView>('/agents', { ...texts, ...states, sort }, options.limit);
  presentList(options, page, 'agents', AGENT_COLUMNS);
  if (options.outdated) await explainOutdated(api);
}

async function failures(options: ListOptions & { fleet?: string }): Promise<void> {
  const { fleet, limit } = options;
  const api = await connect();
  const page = await api.list<FailureView>('/agents/failures', { fleet }, limit);
  presentList(options, page, 'failures', FAILURE_COLUMNS);
}
