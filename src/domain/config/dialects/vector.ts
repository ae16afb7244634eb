import type { Dialect } from '../dialect.js';
import { quote } from '../finding.js';
import { joinChecks } from '../join.js';
import type { ConfigLimits } from '../limits.js';
import { opensAsToml } from '../opening.js';
import { isPluginName, noteDeprecated, noteMissingPlugin, hideUnknownSection } from '../plugins.js';
import { Survey, named, textOf, type Setting } from '../survey.js';
import { flattenVariables } from '../variables.js';
import { readYaml } from '../yaml.js';
import { checkTopology, type Component, type VectorFile } from './vector-topology.js';

const KINDS = new Map<string, Component['kind']>([
  ['sources', 'source'],
  ['transforms', 'transform'],
  ['sinks', 'sink'],
]);

const SECTIONS = [
  ...KINDS.keys(),
  'acknowledgements',
  'allow_empty',
  'api',
  'buffer_utilization_ewma_half_life_seconds',
  'data_dir',
  'enrichment_tables',
  'enterprise',
  'expire_metrics',
  'expire_metrics_per_metric_set',
  'expire_metrics_secs',
  'healthchecks',
  'latency_ewma_alpha',
  'log_schema',
  'metrics_storage_refresh_period',
  'provider',
  'proxy',
  'schema',
  'secret',
  'telemetry',
  'tests',
  'timezone',
  'wildcard_matching',
];

const SUCCESSORS = new Map([
  ['source/generator', 'demo_logs'],
  ['source/http', 'http_server'],
  ['sink/greptimedb', 'greptimedb_metrics'],
]);

const OWN_TOML_KEY = /^[ \t\uFEFF]*\[?(?:sources|transforms|sinks)[.\]]/m;
const OWN_YAML_KEY = /^\uFEFF?["']?(?:sources|transforms|sinks)["']?:/m;
const OWN_JSON_KEY = /"(?:sources|transforms|sinks)"\s*:\s*\{/;

export const vector: Dialect = {
  title: 'Vector',
  hasComponents: true,
  extensions: ['.toml', '.yaml', '.yml'],
  recognises(body) {
    if (opensAsToml(body)) return OWN_TOML_KEY.test(body);
    return OWN_YAML_KEY.test(body) || OWN_JSON_KEY.test(body);
  },
  formatOf: (body) => (opensAsToml(body) ? 'toml' : 'yaml'),
  parsers: { byExtension: { '.json': 'json', '.toml': 'toml', '.yaml': 'yaml', '.yml': 'yaml' } },
  check({ body, fragment }, limits) {
    const file = readFile(body, limits);
    checkTopology([file], !fragment);
    return file.survey.verdict();
  },
  checkBundle({ files, partial }, limits) {
    const entries = files.map(({ key, body }) => ({ key, ...readFile(body, limits) }));
    checkTopology(entries, !partial);
    return joinChecks(entries.map(({ key, survey }) => ({ key, ...survey.verdict() })));
  },
};

function readFile(body: string, limits: ConfigLimits): VectorFile {
  const survey = new Survey(body);
  const sections = opensAsToml(body)
    ? survey.openToml(limits)
    : survey.open(readYaml(flattenVariables(body), limits));
  const file: VectorFile = { survey, components: [], hasTests: false };
  const type = named(sections, 'type');
  if (type && !sections.some(({ name }) => KINDS.has(name))) {
    survey.hide(type.offset, 'is in the file of one component, whose kind only its folder tells.');
  } else {
    for (const section of sections) readSection(file, section);
  }
  return file;
}

function readSection(file: VectorFile, section: Setting): void {
  const { survey, components } = file;
  const kind = KINDS.get(section.name);
  if (kind) {
    for (const id of survey.settingsIn(section)) components.push(readComponent(survey, kind, id));
  } else if (section.name === 'enrichment_tables') {
    for (const id of survey.settingsIn(section)) components.push(...readTable(survey, id));
  } else if (section.name === 'tests') {
    file.hasTests = true;
  } else if (section.name === 'provider') {
    survey.hide(section.offset, 'names a provider, from which the agent fetches its components.');
  } else if (!SECTIONS.includes(section.name)) {
    hideUnknownSection(survey, section, SECTIONS);
  }
}

function readComponent(survey: Survey, kind: Component['kind'], id: Setting): Component {
  const settings = id.value.kind === 'map' ? survey.settingsIn(id) : [];
  const setting = named(settings, 'type');
  const type = textOf(setting);
  if (!setting || type === undefined) {
    noteMissingPlugin(survey, id, { key: 'type', subject: `The ${kind} ${quote(id.name)}` });
  } else if (isPluginName(survey, type, setting)) {
    survey.require(kind, type);
    const successor = SUCCESSORS.get(`${kind}/${type}`);
    if (successor) noteDeprecated(survey, setting, type, `Use ${quote(successor)}.`);
  }
  const routes = type === 'route' ? named(settings, 'route') : undefined;
  const branches = routes && survey.settingsIn(routes).map(({ name }) => name);
  return { kind, id, survey, inputs: named(settings, 'inputs'), branches };
}

/** An enrichment table in memory takes inputs, and can act as a source under a second id. */
function readTable(survey: Survey, id: Setting): Component[] {
  const settings = survey.settingsIn(id);
  const table: Component = { kind: 'table', id, survey, inputs: named(settings, 'inputs') };
  const asSource = named(settings, 'source_config');
  const key = asSource && named(survey.settingsIn(asSource), 'source_key');
  const name = textOf(key);
  return key && name ? [table, { kind: 'source', id: { ...key, name }, survey }] : [table];
}
