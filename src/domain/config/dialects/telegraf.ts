import { nearest } from '../../nearest.js';
import type { Dialect } from '../dialect.js';
import { quote } from '../finding.js';
import { opensAsToml } from '../opening.js';
import { isPluginName, noteDeprecated, hideUnknownSection } from '../plugins.js';
import { Survey, type Setting } from '../survey.js';
import type { YamlEntry, YamlMap } from '../yaml/tree.js';

const KINDS = new Map([
  ['inputs', 'input'],
  ['outputs', 'output'],
  ['processors', 'processor'],
  ['aggregators', 'aggregator'],
  ['secretstores', 'secretstore'],
]);
const SECTIONS = [...KINDS.keys(), 'agent', 'global_tags'];

/** Plugins that Telegraf has deprecated or removed, each with the one that it advises. */
const SUCCESSORS = new Map([
  ['input/aerospike', 'prometheus'],
  ['input/cassandra', 'jolokia2_agent'],
  ['input/cisco_telemetry_gnmi', 'gnmi'],
  ['input/http_listener', 'influxdb_listener'],
  ['input/httpjson', 'http'],
  ['input/io', 'diskio'],
  ['input/jolokia', 'jolokia2_agent'],
  ['input/kafka_consumer_legacy', 'kafka_consumer'],
  ['input/KNXListener', 'knx_listener'],
  ['input/logparser', 'tail'],
  ['input/sflow', 'netflow'],
  ['input/snmp_legacy', 'snmp'],
  ['input/tcp_listener', 'socket_listener'],
  ['input/udp_listener', 'socket_listener'],
  ['output/riemann_legacy', 'riemann'],
]);

const OWN_TABLE = new RegExp(`^[ \\t\\uFEFF]*\\[\\[?[ \\t]*(?:${SECTIONS.join('|')})[.\\]]`, 'm');

export const telegraf: Dialect = {
  title: 'Telegraf',
  hasComponents: true,
  extensions: ['.conf', '.toml'],
  recognises: (body) => opensAsToml(body) && OWN_TABLE.test(body),
  formatOf: () => 'toml',
  check({ body, fragment }, limits) {
    const survey = new Survey(body);
    const sections = survey.openToml(limits);
    if (!fragment) survey.noteIfEmpty(sections);
    for (const section of sections) readSection(survey, section);
    return survey.verdict();
  },
};

function readSection(survey: Survey, section: Setting): void {
  const { name, value } = section;
  if (name === 'agent' || name === 'global_tags') return;
  if (name === 'tags') return noteLegacy(survey, section, '[global_tags]');
  if (name === 'plugins') noteLegacy(survey, section, '[[inputs.NAME]]');

  const kind = name === 'plugins' ? 'input' : KINDS.get(name);
  if (kind) {
    for (const plugin of survey.settingsIn(section)) readPlugin(survey, kind, plugin);
  } else if (value.kind !== 'map' || nearest(name, SECTIONS) || listsPlugins(value)) {
    hideUnknownSection(survey, section, SECTIONS);
  } else {
    // Telegraf takes any other table for an input.
    readPlugin(survey, 'input', section);
  }
}

/** Whether a table is only the first part of headers such as `[[sensors.cpu]]`. */
function listsPlugins({ entries }: YamlMap): boolean {
  const isTables = ({ value }: YamlEntry): boolean =>
    value.kind === 'list' && value.items[0]?.kind === 'map';
  return entries.length > 0 && entries.every(isTables);
}

function readPlugin(survey: Survey, kind: string, plugin: Setting): void {
  const { name, value } = plugin;
  if (!isPluginName(survey, name, plugin)) return;
  const header = `[[${kind}s.${name}]]`;
  if (value.kind === 'scalar') {
    const message = `${quote(name)} is a setting outside any plugin. Move it under its plugin.`;
    return survey.note('wrong_shape', plugin, () => message);
  }
  survey.require(kind, name);
  const successor = SUCCESSORS.get(`${kind}/${name}`);
  if (successor) noteDeprecated(survey, plugin, name, `Use ${quote(successor)}.`);
  if (value.kind === 'list') return;
  if (kind === 'input' || kind === 'output') return noteLegacy(survey, plugin, header);
  survey.note('wrong_shape', plugin, () => `Telegraf needs double brackets here. Write ${header}.`);
}

function noteLegacy(survey: Survey, table: Setting, modern: string): void {
  const message = (): string => `${quote(table.name)} is in a legacy form. Write ${modern}.`;
  survey.note('legacy_syntax', table, message);
}
