const PIPELINE = '{receivers: [nop], exporters: [nop]}';
const HEALTH = '{endpoint: "127.0.0.1:0"}';

/** A valid config, one section a line, with some sections replaced or added. */
export const config = (sections = {}) =>
  Object.entries({
    receivers: '{nop: }',
    exporters: '{nop: }',
    service: `{pipelines: {logs: ${PIPELINE}}}`,
    ...sections,
  })
    .map(([name, value]) => `${name}: ${value}\n`)
    .join('');

const logs = (pipeline, sections = {}) =>
  config({ ...sections, service: `{pipelines: {logs: ${pipeline}}}` });

/** Each pipeline is written as "id: receivers > exporters". */
const wired = (...pipelines) => {
  const written = pipelines.map((each) =>
    each.replace(/: (.*) > (.*)/, ': {receivers: [$1], exporters: [$2]}'),
  );
  return config({ connectors: '{forward: }', service: `{pipelines: {${written.join(', ')}}}` });
};

/** With a file exporter that is read but never started. `path` may go on for more lines. */
const withPath = (path) => config({ exporters: `\n  file:\n    path: ${path}\n  nop:` });

const exportingTo = (type) =>
  logs(`{receivers: [nop], exporters: [${type}]}`, {
    exporters: `{${type}: {endpoint: "http://127.0.0.1:1"}}`,
  });

export const VALID = {
  'null bodies': config(),
  'null sections and lists': logs('{receivers: [nop], processors: , exporters: [nop]}', {
    processors: '',
  }),
  'an unused definition': config({ processors: '{batch: }' }),
  'an old name': exportingTo('otlphttp'),
  'a new name': exportingTo('otlp_http'),
  'a receiver listed twice': logs('{receivers: [nop, nop], exporters: [nop]}'),
  'unusual ids': logs('{receivers: [nop / é], exporters: [nop]}', {
    receivers: '{nop/é: , nop/a/b: }',
  }),
  'an extension': config({
    extensions: `{health_check: ${HEALTH}}`,
    'service::extensions': '[health_check]',
  }),
  'anchors and merge keys': logs(`&a ${PIPELINE}, traces: {<<: *a}`),
  'joined keys': config({
    'exporters::debug': '',
    'service::pipelines::logs::exporters': '[debug]',
  }),
  'a joined key that replaces a broken pipeline': config({
    service: '{pipelines: {logs: {receivers: [missing]}}}',
    'service::pipelines': `{traces: ${PIPELINE}}`,
  }),
  'a reference for a list': logs('{receivers: [nop], exporters: "${env:EXPORTERS}"}'),
  'references of every form': withPath('${LEVEL}${env:NONE:-a:b}${env:${LEVEL}}$${1}$1'),
  'pipelines joined by a connector': wired('logs: nop > forward', 'logs/out: forward > nop'),
  'an unused connector': wired('logs: nop > nop'),
  'brackets at any indent': config({ receivers: '\n  nop: {\n\t\n}' }),
  'a tab after a colon': config({ receivers: '\t{nop: }' }),
  'a tab well inside the indent': withPath('a\n     \t'),
  'a tab between comments': withPath('a\n# One.\n\t# Two.'),
  'an empty second document': `${config()}---\n`,
};

/** Our code, the config, and what the collector says. */
export const BROKEN = [
  ['empty_config', '# Nothing.\n', /no receiver|empty configuration/],
  ['no_receivers', 'exporters: {nop: }', /no receiver/],
  ['no_exporters', 'receivers: {nop: }', /no exporter/],
  ['no_pipelines', config({ service: '' }), /at least one pipeline/],
  ['incomplete_pipeline', logs('{receivers: [nop]}'), /at least one exporter/],
  ['undefined_component', logs('{receivers: [nop/a], exporters: [nop]}'), /not configured/],
  ['undefined_component', config({ 'service::extensions': '[health_check]' }), /not configured/],
  [
    'undefined_component',
    exportingTo('otlphttp').replace('[otlphttp]', '[otlp_http]'),
    /not configured/,
  ],
  [
    'repeated_processor',
    logs('{receivers: [nop], processors: [batch, batch], exporters: [nop]}', {
      processors: '{batch: }',
    }),
    /multiple times/,
  ],
  ['unknown_key', config({ 'x-anchors': '{a: b}' }), /invalid keys: x-anchors/],
  ['unknown_key', config({ 'service::telemetry::log': '{level: info}' }), /invalid keys: log/],
  ['unknown_signal', wired('log: nop > nop'), /unknown pipeline signal/],
  ['invalid_id', config({ processors: '{batch/a b: }' }), /invalid character/],
  ['duplicate_id', config({ processors: '{batch /a: , batch/ a: }' }), /duplicate name/],
  ['wrong_shape', config({ processors: '[batch]' }), /'processors'/],
  ['wrong_shape', logs('{receivers: nop, exporters: [nop]}'), /receivers'/],
  ['one_sided_connector', wired('logs: forward > nop'), /used as receiver.*not used/],
  ['one_sided_connector', wired('logs: nop > forward'), /used as exporter.*not used/],
  ['connector_signal', wired('logs: nop > forward', 'traces: forward > nop'), /not used in any/],
  ['connector_cycle', wired('logs: nop, forward > forward, nop'), /cycle detected/],
  ['invalid_reference', withPath('a${1}'), /invalid name/],
  ['invalid_reference', withPath('${env:a.b}'), /invalid name/],
  ['invalid_reference', withPath('${LEVEL:-a}'), /scheme "LEVEL" is not supported/],
  ['duplicate_key', `${config()}receivers: {nop: }\n`, /already defined/],
  ['tab_indentation', config({ receivers: '\n\tnop:' }), /cannot start any token/],
  ['tab_indentation', config({ receivers: '\n  nop:\n  \t' }), /cannot start any token/],
  ['tab_indentation', withPath('a # One.\n\t# Two.'), /cannot start any token/],
  ['tab_indentation', withPath('a\n    \t'), /tab character/],
  ['yaml_syntax', `%YAML 1.2\n---\n${config()}`, /incompatible YAML/],
  ['yaml_syntax', withPath('"a\\/b"'), /unknown escape/],
  ['yaml_syntax', withPath('&a.b c'), /alphabetic or numeric/],
  ['yaml_syntax', config({ receivers: '{nop:}' }), /invalid character/],
  ['yaml_syntax', config({ exporters: '{nop: , file: {path: a?b}}' }), /did not find expected/],
  ['yaml_syntax', logs('{receivers: [nop], exporters: [${env:A}]}'), /did not find expected/],
  ['invalid_character', `# One\u2028two\n${config()}`, /not valid YAML/],
];

const exporting = (ids) => `service: {pipelines: {logs: {exporters: ${ids}}}}`;

/** The entries in their order, and our codes. */
export const BUNDLES = {
  'a definition and its use apart': [[config(), 'exporters: {debug: }', exporting('[debug]')], []],
  'empty entries': [['', config(), '# Later.\n'], []],
  'a later list that mends an earlier one': [[exporting('[missing]'), config()], []],
  'a later list that breaks an earlier one': [
    [config(), exporting('[missing]')],
    ['undefined_component'],
  ],
  'a null that erases a section': [
    [config(), 'exporters:'],
    ['undefined_component', 'no_exporters'],
  ],
  'a joined key that outlasts a later entry': [
    ['service::pipelines::logs::exporters: [nop]', config(), exporting('[missing]')],
    [],
  ],
};
