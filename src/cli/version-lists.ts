import type { Command } from 'commander';
import type { ConfigView, VersionSummaryView } from '../api/views/version.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { listCommand, type ListOptions } from './options.js';
import { presentList, shortTime } from './output.js';

type Kind = ConfigView['kind'];

/** Configs and bundles are listed alike. */
export function addListCommands(parent: Command, kind: Kind): void {
  listCommand(parent, 'list <fleet>', `List a fleet's ${kind}s.`).action(
    (fleet: string, options: ListOptions) => list(kind, fleet, options),
  );
  listCommand(parent, 'versions <fleet> <name>', `List a ${kind}'s versions.`).action(
    (fleet: string, name: string, options: ListOptions) => versions(kind, fleet, name, options),
  );
}

async function list(kind: Kind, fleet: string, options: ListOptions): Promise<void> {
  const api = await connect();
  const page = await api.list<ConfigView>(path`/fleets/${fleet}/${kind}s`, {}, options.limit);
  presentList(options, page, `${kind}s`, {
    NAME: (config) => config.name,
    TYPE: (config) => config.agentType,
    ...(kind === 'config' && { FRAGMENT: (config) => config.fragment }),
    CURRENT: (config) => config.current,
    DEPLOYED: (config) => config.deployed,
  });
}

async function versions(
  kind: Kind,
  fleet: string,
  name: string,
  options: ListOptions,
): Promise<void> {
  const api = await connect();
  const resource = path`/fleets/${fleet}/${kind}s/${name}/versions`;
  const page = await api.list<VersionSummaryView>(resource, {}, options.limit);
  presentList(options, page, 'versions', {
    VERSION: (version) => version.id,
    SAVED: (version) => shortTime(version.createdAt),
    AUTHOR: (version) => version.author,
    MESSAGE: (version) => version.message,
  });
}
