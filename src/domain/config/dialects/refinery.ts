import type { Dialect } from '../dialect.js';
import { quote } from '../finding.js';
import { noteDeprecated, noteUnknownSection } from '../plugins.js';
import { suggest, type Place } from '../report.js';
import { Survey, named, textOf, type Setting } from '../survey.js';
import { hasVariable } from '../variables.js';
import { readYaml } from '../yaml.js';

const RULES_SECTIONS = ['RulesVersion', 'Samplers'];

const CONFIG_SECTIONS = [
  'AccessKeys',
  'Collection',
  'Debugging',
  'General',
  'GRPCServerParameters',
  'HoneycombLogger',
  'IDFields',
  'Logger',
  'Network',
  'OpAMP',
  'OTelMetrics',
  'OTelTracing',
  'PeerManagement',
  'PrometheusMetrics',
  'RedisPeerManagement',
  'RefineryTelemetry',
  'SampleCache',
  'Specialized',
  'StdoutLogger',
  'StressRelief',
  'Traces',
];

const RETIRED_SECTIONS = new Map([
  ['BufferSizes', 'Refinery 3 has no use for it, so remove it.'],
  ['LegacyMetrics', 'Use "OTelMetrics".'],
]);

const SAMPLERS = [
  'DeterministicSampler',
  'DynamicSampler',
  'EMADynamicSampler',
  'EMAThroughputSampler',
  'RulesBasedSampler',
  'TotalThroughputSampler',
  'WindowedThroughputSampler',
];

const START: Place = { path: '', offset: 0 };

export const refinery: Dialect = {
  title: 'Honeycomb Refinery',
  hasComponents: false,
  extensions: ['.yaml', '.yml'],
  recognises: (body) => /^\uFEFF?(?:General|RulesVersion|Samplers):/m.test(body),
  formatOf: () => 'yaml',
  parsers: { byExtension: { '.json': 'json', '.toml': 'toml', '.yaml': 'yaml', '.yml': 'yaml' } },
  check({ body, fragment }, limits) {
    const survey = new Survey(body);
    const sections = survey.open(readYaml(body, limits));
    const isRules = sections.some(({ name }) => RULES_SECTIONS.includes(name));
    if (!fragment) survey.noteIfEmpty(sections);
    if (isRules) checkRules(survey, sections, !fragment);
    else if (sections.length > 0) checkSettings(survey, sections, !fragment);
    return survey.verdict();
  },
};

function checkSettings(survey: Survey, sections: Setting[], isWhole: boolean): void {
  for (const section of sections) {
    const remedy = RETIRED_SECTIONS.get(section.name);
    if (remedy) noteDeprecated(survey, section, section.name, remedy);
    else if (!CONFIG_SECTIONS.includes(section.name)) {
      noteUnknownSection(survey, section, [...CONFIG_SECTIONS, ...RULES_SECTIONS]);
    }
  }
  const general = named(sections, 'General');
  const version = general && named(survey.settingsIn(general), 'ConfigurationVersion');
  if (version) checkVersion(survey, version);
  else if (isWhole) noteMissing(survey, general ?? START, '"ConfigurationVersion: 2" in "General"');
}

function checkRules(survey: Survey, sections: Setting[], isWhole: boolean): void {
  for (const section of sections) {
    if (!RULES_SECTIONS.includes(section.name)) noteUnknownSection(survey, section, RULES_SECTIONS);
  }
  const version = named(sections, 'RulesVersion');
  if (version) checkVersion(survey, version);
  else if (isWhole) noteMissing(survey, START, '"RulesVersion: 2"');

  const samplers = named(sections, 'Samplers');
  const targets = samplers ? survey.settingsIn(samplers) : [];
  if (isWhole && !named(targets, '__default__')) {
    noteMissing(survey, samplers ?? START, 'a "__default__" in "Samplers"');
  }
  for (const sampler of targets.flatMap((target) => survey.settingsIn(target))) {
    if (SAMPLERS.includes(sampler.name)) continue;
    survey.note('unknown_sampler', sampler, () => {
      const remedy = suggest(sampler.name, SAMPLERS, `Use one of ${SAMPLERS.join(', ')}.`);
      return `Refinery has no sampler ${quote(sampler.name)}. ${remedy}`;
    });
  }
}

function checkVersion(survey: Survey, version: Setting): void {
  const text = textOf(version) ?? '';
  if (text === '2' || hasVariable(text)) return;
  const message = `Refinery reads only ${version.name} 2. Convert the file, and set it to 2.`;
  survey.note('unsupported_version', version, () => message);
}

function noteMissing(survey: Survey, place: Place, what: string): void {
  if (!survey.isComplete) return;
  survey.note('missing_setting', place, () => `Refinery needs ${what}. Add it.`);
}
