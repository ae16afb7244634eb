import { Option, type Command } from 'commander';
import type { ManifestView } from '../api/routes/requirements.js';
import type { Union } from '../domain/build/union.js';
import { counted } from '../domain/text.js';
import { path, type Api, type Page } from './client.js';
import { connect } from './connect.js';
import { OLDER_RULES } from './coverage-display.js';
import { Misuse } from './errors.js';
import { readCommand, type ReadOptions } from './options.js';
import { present, print, printJson, printTable } from './output.js';
import { oneLine } from './printable.js';
import { say } from './say.js';

interface RequirementOptions extends ReadOptions {
  type?: string;
  plain?: boolean;
  builderManifest?: boolean;
}

export function addRequirementsCommand(fleets: Command): void {
  const manifest = 'print a manifest for the OpenTelemetry Collector Builder';
  readCommand(
    fleets,
    'requirements <fleet>',
    'Show what a build needs to run all that a fleet serves.',
  )
    .option('--type <type>', 'only for this agent type')
    .addOption(new Option('--plain', 'print the names alone, one to a line').conflicts('json'))
    .addOption(new Option('--builder-manifest', manifest).conflicts('plain'))
    .action(showRequirements);
}

async function showRequirements(fleet: string, options: RequirementOptions): Promise<void> {
  const api = await connect();
  if (options.builderManifest) return showManifest(api, fleet, options);

  const page = await api.get<Page<Union>>(path`/fleets/${fleet}/requirements`);
  const items = page.items.filter(({ agentType }) => (options.type ?? agentType) === agentType);
  if (options.json) return printJson({ ...page, items, total: items.length });
  if (items.length === 0) {
    return say.detail(
      `${fleet} serves nothing that asks anything of ${options.type ?? 'any'} builds`,
    );
  }
  if (options.plain && items.length > 1) {
    const types = items.map(({ agentType }) => agentType).join(' and ');
    throw new Misuse(`One build serves one agent type, and ${fleet} has ${types}. Add --type.`);
  }
  for (const [index, union] of items.entries()) {
    if (index > 0) print();
    warnOfGaps(union);
    if (options.plain) union.components.forEach(({ name }) => print(name));
    else printUnion(union);
  }
}

function printUnion({ agentType, components, targets }: Union): void {
  print(
    `${agentType}: ${counted(components.length, 'component')} from ${counted(targets.length, 'target')}`,
  );
  if (components.length === 0) return;
  printTable(components, {
    COMPONENT: ({ name }) => name,
    'REQUIRED BY': ({ requiredBy }) => requiredBy.join(', '),
  });
}

async function showManifest(api: Api, fleet: string, options: RequirementOptions): Promise<void> {
  if (options.type !== undefined && options.type !== 'otelcol') {
    throw new Misuse('The Collector Builder makes only otelcol builds. Leave --type out.');
  }
  const answer = await api.get<ManifestView>(path`/fleets/${fleet}/requirements/builder-manifest`);
  present(options, answer, ({ manifest, unknown }) => {
    print(manifest.trimEnd());
    warnOfGaps(answer);
    for (const name of unknown)
      say.warn(`no agent has reported a module for ${name}: add it by hand`);
  });
}

function warnOfGaps({ uncounted, olderRules }: Pick<Union, 'uncounted' | 'olderRules'>): void {
  if (olderRules) say.warn(`some of these requirements were ${OLDER_RULES}`);
  if (uncounted.length === 0) return;
  const lines = uncounted.map(({ name, reason }) => oneLine(`${name}: ${reason}`));
  const heading =
    'This union is incomplete, so treat it as a floor. Targets that could not be counted:';
  say.warn([heading, ...lines].join('\n'));
}
