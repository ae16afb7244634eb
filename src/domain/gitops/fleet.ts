import { inMergeOrder, sharedType } from '../config/entries.js';
import { quote } from '../config/finding.js';
import { suggest } from '../config/report.js';
import { assertCoherent } from '../flag/schema.js';
import type { Document } from './documents.js';
import type { Place } from './files.js';
import type { Findings } from './findings.js';
import type { DeclaredConfig, DeclaredFleet } from './model.js';
import type { FleetFile, FleetSpec } from './schema.js';
import type { Shelf } from './shelf.js';

interface Reading {
  spec: FleetSpec;
  /** Those without errors. */
  configs: Map<string, DeclaredConfig>;
  at: (...keys: string[]) => Place;
  findings: Findings;
}

/** The agent type of each config and bundle that has no errors. */
type Types = Map<string, string>;

/** Checks that the parts of a fleet file fit together, as the API would on getting them in turn. */
export function readFleet(
  file: FleetFile,
  document: Document,
  { shelf, findings }: { shelf: Shelf; findings: Findings },
): DeclaredFleet {
  const { spec, metadata } = file;
  const at: Reading['at'] = (...keys) => document.placeOf(['spec', ...keys]);
  const configs = new Map(shelf.configsOf(document).map((config) => [config.name, config]));
  const reading = { spec, configs, at, findings };

  const types: Types = new Map([...configs].map(([name, { agentType }]) => [name, agentType]));
  for (const [name, bundle] of Object.entries(spec.bundles)) {
    const agentType = checkBundle(reading, { ...bundle, name }, shelf);
    if (agentType) types.set(name, agentType);
  }
  checkDefaults(reading, types);
  checkFlags(reading, types);

  const { adopt, configs: _files, ...rest } = spec;
  return {
    ...rest,
    name: metadata.name,
    adopt: adopt ?? metadata.adopt ?? file.adopt ?? false,
    configs: [...configs.values()],
    place: document.placeOf(['metadata', 'name']),
    places: placesOf(spec, at),
  };
}

function placesOf(spec: FleetSpec, at: Reading['at']): Map<string, Place> {
  const inner = (['configs', 'bundles', 'flags', 'defaults', 'rules'] as const).flatMap((section) =>
    Object.keys(spec[section]).map((name) => [section, name]),
  );
  const paths = [...Object.keys(spec).map((key) => [key]), ...inner, ['collector', 'version']];
  return new Map(paths.map((keys) => [keys.join('.'), at(...keys)]));
}

function checkBundle(
  reading: Reading,
  { name, entries, partial }: FleetSpec['bundles'][string] & { name: string },
  shelf: Shelf,
): string | undefined {
  const { spec, configs, at, findings } = reading;
  const place = at('bundles', name);
  if (Object.hasOwn(spec.configs, name)) {
    const message = `A config is named ${quote(name)} too. Rename one of them.`;
    findings.error({ code: 'duplicate_name', message, ...place });
    return undefined;
  }
  for (const [index, { config }] of entries.entries()) {
    const entry = at('bundles', name, 'entries', String(index), 'config');
    isKnown(config, Object.keys(spec.configs), entry, findings);
  }
  const members = (findings.attempt(place, () => inMergeOrder(entries)) ?? []).flatMap(
    ({ key, config }) => {
      const declared = configs.get(config);
      return declared ? { ...declared, key } : [];
    },
  );
  if (members.length < entries.length) return undefined;
  const agentType = findings.attempt(place, () => sharedType(members));
  if (agentType === undefined) return undefined;

  const files = members.map(({ key, body }) => ({ key, body }));
  const paths = new Map(members.map(({ key, file }) => [key, file]));
  shelf.checkBundle({ agentType, files, partial }, paths, place);
  return agentType;
}

function checkDefaults(reading: Reading, types: Types): void {
  for (const [agentType, name] of Object.entries(reading.spec.defaults)) {
    const place = reading.at('defaults', agentType);
    const actual = typeToServe(reading, types, name, place);
    if (actual === undefined || actual === agentType) continue;
    const message =
      `${quote(name)} is for ${actual}, not ${agentType}. ` +
      `Name it under defaults.${actual}, or set its agentType.`;
    reading.findings.error({ code: 'agent_type_mismatch', message, ...place });
  }
}

function checkFlags(reading: Reading, types: Types): void {
  const { spec, at, findings } = reading;
  for (const [name, flag] of Object.entries(spec.flags)) {
    const variants = flag.variants.map(({ config, ...variant }, index) => {
      const place = at('flags', name, 'variants', String(index), 'config');
      const agentType = typeToServe(reading, types, config, place) ?? '';
      return { ...variant, version: config, agentType };
    });
    findings.attempt(at('flags', name), () => assertCoherent(variants));
  }
}

function typeToServe(
  { spec, configs, findings }: Reading,
  types: Types,
  name: string,
  place: Place,
): string | undefined {
  const names = [...Object.keys(spec.configs), ...Object.keys(spec.bundles)];
  if (!isKnown(name, names, place, findings)) return undefined;
  if (!configs.get(name)?.fragment) return types.get(name);
  const message = `${quote(name)} is a fragment, which an agent cannot run alone. Name a bundle that has it.`;
  findings.error({ code: 'fragment_not_deployable', message, ...place });
  return undefined;
}

function isKnown(name: string, names: string[], place: Place, findings: Findings): boolean {
  if (names.includes(name)) return true;
  const remedy = suggest(name, names, 'Add it under spec.configs.');
  const message = `This fleet has no config ${quote(name)}. ${remedy}`;
  findings.error({ code: 'unknown_config', message, ...place });
  return false;
}
