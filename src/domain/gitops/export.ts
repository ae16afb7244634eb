import { stringify } from 'yaml';
import type { ConfigFile } from '../config/dialect.js';
import type { Flag } from '../flag/schema.js';
import { fleetSettingsSchema, settingsOf, type Fleet } from '../fleet/schema.js';
import type { VersionKind } from '../offer/content.js';
import { patchBetween } from '../patch.js';
import { API_VERSION } from './schema.js';

export interface ExportedVersion {
  id: string;
  kind: VersionKind;
  name: string;
  agentType: string;
  fragment: boolean;
  partial: boolean;
  files: ConfigFile[];
  entries: { key: string; version: string }[];
}

export interface FleetRecord {
  fleet: Fleet;
  flags: Flag[];
  defaults: { agentType: string; version: string }[];
  /** All that those name, with their entries, and then the current ones. */
  versions: ExportedVersion[];
}

export interface ExportedFile {
  path: string;
  body: string;
}

/** A fleet file and its configs, whose adoption would change no agent's offer. */
export function exportFleet(record: FleetRecord): ExportedFile[] {
  const { fleet, flags, defaults, versions } = record;
  const names = namesFor(versions);
  const nameOf = (id: string): string => names.get(id) ?? id;
  const configs = versions.filter(({ kind }) => kind === 'config');
  const bundles = versions.filter(({ kind }) => kind === 'bundle');
  const fileOf = ({ id, files }: ExportedVersion): string =>
    `configs/${nameOf(id)}.${files[0]?.key.split('.').at(-1)}`;

  const spec = {
    adopt: true,
    ...unusualSettingsOf(fleet),
    rules: fleet.rules.map(({ match, enabled }) => (enabled ? { match } : { match, enabled })),
    configs: sectionOf(configs, (version) => {
      const { id, agentType, fragment } = version;
      return [nameOf(id), { file: fileOf(version), agentType, ...(fragment && { fragment }) }];
    }),
    bundles: sectionOf(bundles, ({ id, entries, partial }) => {
      const named = entries.map(({ key, version }) => ({ key, config: nameOf(version) }));
      return [nameOf(id), { entries: named, ...(partial && { partial }) }];
    }),
    flags: sectionOf(flags, (flag) => [flag.name, flagInGit(flag, nameOf)]),
    defaults: sectionOf(defaults, ({ agentType, version }) => [agentType, nameOf(version)]),
  };
  const document = { apiVersion: API_VERSION, kind: 'Fleet', metadata: { name: fleet.name }, spec };
  return [
    { path: 'fleet.yaml', body: stringify(document, { aliasDuplicateObjects: false }) },
    ...configs.map((version) => ({ path: fileOf(version), body: version.files[0]?.body ?? '' })),
  ];
}

/** As a fleet file has it, with the names of configs in place of versions. */
export function flagInGit(flag: Flag, nameOf: (version: string) => string | undefined): object {
  const { enabled, priority, allowUnknown } = flag;
  const variants = flag.variants.map(({ name, version, match, weight }) => {
    return { name, config: nameOf(version), match, weight };
  });
  return { enabled, priority, allowUnknown, variants };
}

/** The first version of each name keeps it. Names become files, where case may not count. */
function namesFor(versions: ExportedVersion[]): Map<string, string> {
  const taken = new Set<string>();
  const names = new Map<string, string>();
  for (const { id, name } of versions) {
    const isFree = !taken.has(name.toLowerCase());
    const chosen = isFree ? name : `${name.slice(0, 90)}-${id.slice(-8).toLowerCase()}`;
    taken.add(chosen.toLowerCase());
    names.set(id, chosen);
  }
  return names;
}

function sectionOf<Item>(
  items: Item[],
  entryOf: (item: Item) => [string, unknown],
): object | undefined {
  return items.length === 0 ? undefined : Object.fromEntries(items.map(entryOf));
}

/** Without the tap's headers, which stay on the server. */
function unusualSettingsOf(fleet: Fleet): object {
  const exportTap = fleet.exportTap && { endpoint: fleet.exportTap.endpoint };
  return patchBetween(fleetSettingsSchema.parse({}), { ...settingsOf(fleet), exportTap });
}
