import { nearest } from '../../nearest.js';
import { readClassic } from '../classic.js';
import type { Dialect } from '../dialect.js';
import { quote } from '../finding.js';
import type { ConfigLimits } from '../limits.js';
import { openingLine } from '../opening.js';
import { isPluginName, noteMissingPlugin, hideUnknownSection } from '../plugins.js';
import { Survey, textOf, type Setting } from '../survey.js';
import { readYaml } from '../yaml.js';

const PLUGIN_SECTIONS = ['INPUT', 'FILTER', 'OUTPUT'];
const PARSER_SECTIONS = ['PARSER', 'MULTILINE_PARSER'];
const CLASSIC_SECTIONS = [
  ...PLUGIN_SECTIONS,
  ...PARSER_SECTIONS,
  'CUSTOM',
  'NODE',
  'PLUGINS',
  'SERVICE',
  'STREAM_TASK',
  'UPSTREAM',
];

const PIPELINE_SECTIONS = ['inputs', 'filters', 'outputs'];
const PROCESSORS = 'processors';
const YAML_SECTIONS = [
  'customs',
  'env',
  'extensions',
  'includes',
  'multiline_parsers',
  'parsers',
  'pipeline',
  'plugins',
  'service',
  'stream_processor',
  'upstream_servers',
];

/** Under `processors`, Fluent Bit looks for a filter of the name first. */
const FILTERS = new Set([
  'alter_size',
  'aws',
  'checklist',
  'ecs',
  'expect',
  'geoip2',
  'grep',
  'kubernetes',
  'log_to_metrics',
  'lua',
  'modify',
  'multiline',
  'nest',
  'nightfall',
  'parser',
  'record_modifier',
  'rewrite_tag',
  'stdout',
  'sysinfo',
  'tensorflow',
  'throttle',
  'throttle_size',
  'type_converter',
  'wasm',
]);

/** A plugin may repeat a setting, as in the classic format. Its mapping is at this depth. */
const PLUGIN_DEPTH = 4;

const OWN_CLASSIC_LINE = new RegExp(
  `^[ \\t\\uFEFF]*(?:@include|@set|\\[(?:${CLASSIC_SECTIONS.join('|')})\\])`,
  'im',
);
const OWN_YAML_KEY = /^\uFEFF?(?:pipeline|includes|parsers|multiline_parsers):/m;

export const fluentBit: Dialect = {
  title: 'Fluent Bit',
  hasComponents: true,
  extensions: ['.conf', '.yaml', '.yml'],
  recognises: (body) => (isClassic(body) ? OWN_CLASSIC_LINE : OWN_YAML_KEY).test(body),
  formatOf: (body) => (isClassic(body) ? 'conf' : 'yaml'),
  parsers: { byExtension: { '.conf': 'conf', '.yaml': 'yaml', '.yml': 'yaml' }, otherwise: 'conf' },
  tidy: (body) => (isClassic(body) ? body.replace(/^\uFEFF/, '') : body),
  check({ body, fragment }, limits) {
    const survey = new Survey(body);
    const sections = isClassic(body)
      ? surveyClassic(survey, body)
      : surveyYaml(survey, body, limits);
    if (!fragment) survey.noteIfEmpty(sections);
    return survey.verdict();
  },
};

function isClassic(body: string): boolean {
  return /^[[@]/.test(openingLine(body));
}

function surveyClassic(survey: Survey, body: string): Setting[] {
  const document = readClassic(body, survey);
  survey.noteLeadingMarker();
  if ('root' in document) document.includes.forEach((offset) => hideIncluded(survey, offset));
  const sections = survey.open(document);
  const isMainFile = sections.some(({ name }) => PLUGIN_SECTIONS.includes(name.toUpperCase()));
  for (const section of sections) {
    const name = section.name.toUpperCase();
    if (PLUGIN_SECTIONS.includes(name)) readPlugin(survey, name.toLowerCase(), section, 'Name');
    else if (!CLASSIC_SECTIONS.includes(name))
      hideUnknownSection(survey, section, CLASSIC_SECTIONS);
    else if (isMainFile && PARSER_SECTIONS.includes(name)) {
      const message = `[${name}] may not stand beside plugins. Move it to the "Parsers_File".`;
      survey.note('misplaced_section', section, () => message);
    }
  }
  return sections;
}

function surveyYaml(survey: Survey, body: string, limits: ConfigLimits): Setting[] {
  const sections = survey.open(readYaml(body, limits, { repeatedKeysFrom: PLUGIN_DEPTH }));
  for (const section of sections) {
    const name = section.name.toLowerCase();
    if (name === 'pipeline') readPipeline(survey, section);
    else if (name === 'includes')
      survey.itemsIn(section).forEach((file) => hideIncluded(survey, file.offset));
    else if (!YAML_SECTIONS.includes(name)) hideUnknownSection(survey, section, YAML_SECTIONS);
  }
  return sections;
}

function readPipeline(survey: Survey, pipeline: Setting): void {
  for (const section of survey.settingsIn(pipeline)) {
    const name = section.name.toLowerCase();
    if (!PIPELINE_SECTIONS.includes(name)) {
      hideUnknownSection(survey, section, PIPELINE_SECTIONS);
      continue;
    }
    for (const plugin of survey.itemsIn(section)) {
      const settings = readPlugin(survey, name.slice(0, -1), plugin, 'name');
      for (const processor of processorsIn(survey, settings)) {
        readPlugin(survey, 'processor', processor, 'name');
      }
    }
  }
}

/** They are listed by signal, or in one list for all signals. */
function processorsIn(survey: Survey, settings: Setting[]): Setting[] {
  for (const setting of settings.filter(isMisspeltProcessors)) {
    hideUnknownSection(survey, setting, [PROCESSORS]);
  }
  return settings
    .filter(({ name }) => name.toLowerCase() === PROCESSORS)
    .flatMap((all) => (all.value.kind === 'list' ? [all] : survey.settingsIn(all)))
    .flatMap((signal) => survey.itemsIn(signal));
}

function isMisspeltProcessors({ name, value }: Setting): boolean {
  if (value.kind === 'scalar' || name.toLowerCase() === PROCESSORS) return false;
  return nearest(name, [PROCESSORS]) !== undefined;
}

/** Requires the plugin, and gives its settings. */
function readPlugin(survey: Survey, kind: string, plugin: Setting, key: string): Setting[] {
  const settings = plugin.value.kind === 'map' ? survey.settingsIn(plugin) : [];
  const setting = settings.find(({ name }) => name.toLowerCase() === 'name');
  const text = textOf(setting);
  if (!setting || text === undefined) {
    noteMissingPlugin(survey, plugin, { key, subject: `This ${kind}` });
    return settings;
  }
  // A name may go on as an address, as in forward://host.
  const [name = ''] = text.toLowerCase().split('://', 1);
  if (isPluginName(survey, name, setting)) requirePlugin(survey, kind, { ...setting, name });
  return settings;
}

function requirePlugin(survey: Survey, kind: string, plugin: Setting): void {
  const { name } = plugin;
  if (kind === 'output' && name === 'elasticsearch') {
    const message = `Older releases have no output ${quote(name)}. Write "es", which all know.`;
    survey.note('alias_name', plugin, () => message);
    survey.require(kind, 'es');
  } else {
    survey.require(kind === 'processor' && FILTERS.has(name) ? 'filter' : kind, name);
  }
}

function hideIncluded(survey: Survey, offset: number): void {
  survey.hide(offset, "includes a file, whose plugins only the agent's host can see.");
}
