import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { newNameOf } from '../../../src/domain/build/renames.js';
import { checkBundle, checkConfig, defaultConfigLimits } from '../../../src/domain/config/check.js';
import { mergeCollectorFiles } from '../../../src/domain/config/otelcol/merged-text.js';
import { REMOVALS } from '../../../src/domain/config/otelcol/removals.js';

const check = (body, fragment = false) => checkConfig({ body, agentType: 'otelcol', fragment });
const codes = (findings) => findings.map(({ code }) => code);

/** A valid config, one section a line, with some sections replaced or added. */
const config = (sections = {}) =>
  Object.entries({
    receivers: '{otlp: }',
    exporters: '{debug: }',
    service: '{pipelines: {logs: {receivers: [otlp], exporters: [debug]}}}',
    ...sections,
  })
    .map(([name, value]) => `${name}: ${value}\n`)
    .join('');

/** Each pipeline is written as "id: receivers > exporters". */
const wired = (connectors, ...pipelines) => {
  const written = pipelines.map((each) =>
    each.replace(/: (.*) > (.*)/, ': {receivers: [$1], exporters: [$2]}'),
  );
  return config({ connectors, service: `{pipelines: {${written.join(', ')}}}` });
};

const withPipeline = (pipeline, sections = {}) =>
  config({ ...sections, service: `{pipelines: {logs: ${pipeline}}}` });

const filesOf = (bodies) => bodies.map((body, index) => ({ key: `${index}.yaml`, body }));
const merged = (...bodies) => parse(mergeCollectorFiles(filesOf(bodies), defaultConfigLimits));

describe('faults reported against other products', () => {
  test.each([
    ['a null body', '{zipkin: }'],
    ['a nested null', '{otlp: {protocols: {http: }}}'],
    ['an env reference', '{otlp: {address: "${env:NODE_IP}:9464"}}'],
    ['$$1, with no defaults', '{a: {rules: [{action: labelmap}, {replacement: "$$1"}]}}'],
  ])('a merged config has what was written: %s', (_, receivers) => {
    const rest = 'exporters: {debug: }';
    const body = `receivers: ${receivers}`;
    expect(merged(body, rest)).toEqual(parse(`${body}\n${rest}`));
  });

  test.each([
    ["the user's", ['zpages'], ['health_check', 'zpages'], ['zpages', 'health_check']],
    ["the manager's", ['opamp'], ['pprof'], ['opamp', 'pprof']],
  ])('%s extensions survive a merge, once each', (_, earlier, later, enabled) => {
    const enabling = (ids) =>
      `extensions: {${ids.join(': , ')}: }\nservice: {extensions: [${ids}]}`;
    const bodies = [config(), enabling(earlier), enabling(later)];
    expect(merged(...bodies).service.extensions).toEqual(enabled);
    const bundle = { files: filesOf(bodies), partial: false, agentType: 'otelcol' };
    expect(checkBundle(bundle)).toMatchObject({ errors: [], notes: [] });
  });

  test('a component with a null body is defined and required', () => {
    const body = withPipeline('{receivers: [zipkin], exporters: [debug]}', {
      receivers: '\n  zipkin:',
    });
    expect(check(body)).toEqual({
      errors: [],
      notes: [],
      requirements: { state: 'derived', components: ['exporter/debug', 'receiver/zipkin'] },
      tapPoints: { pipelines: [{ name: 'logs', exporters: ['debug'] }], complete: true },
    });
  });

  test('a nested null is accepted', () => {
    expect(check(config({ receivers: '{otlp: {protocols: {http: }}}' })).errors).toEqual([]);
  });

  test.each(['', ', processors: ', ', processors: []'])('processors are optional: "%s"', (rest) => {
    expect(check(withPipeline(`{receivers: [otlp], exporters: [debug]${rest}}`)).errors).toEqual(
      [],
    );
  });

  test('an env reference in a telemetry address is accepted and hides nothing', () => {
    const result = check(config({ 'service::telemetry': '{metrics: {address: "${env:IP}:1"}}' }));
    expect(result).toMatchObject({ errors: [], requirements: { state: 'derived' } });
  });

  test('an escaped dollar sign is no reference', () => {
    const receivers = '{otlp: {rules: [{replacement: "$$1"}]}}';
    expect(check(config({ receivers })).requirements.state).toBe('derived');
    expect(codes(check(config({ processors: '$${env:A}' })).errors)).toEqual(['wrong_shape']);
  });

  test('a connector used only as a receiver is refused, naming the missing side', () => {
    const { errors } = check(wired('{forward: }', 'logs: forward > debug'));
    expect(codes(errors)).toEqual(['one_sided_connector']);
    expect(errors[0].message).toMatch(/"forward".*no pipeline has it as exporter/);
  });

  test('null does not delete a component: it is noted as unused and still required', () => {
    const { errors, notes, requirements } = check(config({ receivers: '{otlp: , zipkin: null}' }));
    expect(errors).toEqual([]);
    expect(notes).toMatchObject([{ code: 'unused_component', path: 'receivers::zipkin' }]);
    expect(requirements.components).toContain('receiver/zipkin');
  });
});

describe('structure', () => {
  test('a typo is refused at its place, with the likely word', () => {
    const body = [
      'receivers: {otlp: }',
      'exporters: {debug: }',
      'service:',
      '  pipelines:',
      '    logs:',
      '      receivers: [otpl]',
      '      exporters: [debug]',
    ].join('\n');
    expect(check(body).errors).toEqual([
      {
        code: 'undefined_component',
        message: expect.stringMatching(/receiver "otpl".*Did you mean "otlp"\?/),
        path: 'service::pipelines::logs::receivers',
        line: 6,
        column: 19,
      },
    ]);
  });

  test.each([
    ['unknown_key', config({ procesors: '{batch: }' }), 'Did you mean "processors"?'],
    ['unknown_key', config({ 'service::extension': '[a]' }), 'Did you mean "extensions"?'],
    ['unknown_key', config({ 'service::telemetry::log': '{level: info}' }), '"logs"'],
    ['unknown_key', config({ 'service::pipelines::logs::via': '[a]' }), 'Use only receivers'],
    ['unknown_key', config({ 'receivers.zipkin': '{a: b}' }), 'top level'],
    ['unknown_signal', wired('', 'trace: otlp > debug'), 'Did you mean "traces"?'],
    ['invalid_id', config({ processors: '{my-batch: }' }), 'Start with a letter'],
    ['invalid_id', config({ processors: '{batch/: }' }), 'Add a name'],
    ['invalid_id', config({ processors: '{batch/a+b: }' }), 'Remove "+"'],
    ['invalid_id', config({ processors: `{batch/${'é'.repeat(513)}: }` }), '1024 bytes'],
    ['invalid_id', config({ processors: '{"${env:A}": }' }), 'values only'],
    ['duplicate_id', config({ processors: '{batch /a: , batch/ a: }' }), '"batch/a"'],
    ['wrong_shape', config({ processors: '[batch]' }), 'a mapping'],
    ['wrong_shape', config({ processors: '{batch: true}' }), 'settings'],
    ['wrong_shape', withPipeline('{receivers: {otlp: }, exporters: [debug]}'), 'a list'],
    ['incomplete_pipeline', withPipeline('{receivers: [otlp]}'), 'no exporter'],
    ['no_pipelines', config({ service: '' }), 'no pipeline'],
    ['undefined_component', config({ 'service::extensions': '[pprof]' }), 'under "extensions"'],
    ['ambiguous_id', config({ connectors: '{debug: }' }), '"debug/connector"'],
    [
      'repeated_processor',
      withPipeline('{receivers: [otlp], processors: [a, a], exporters: [debug]}', {
        processors: '{a: }',
      }),
      'more than once',
    ],
    [
      'connector_cycle',
      wired('{a: , b: }', 'logs: otlp, b > a', 'traces: a > b, debug'),
      '"logs" → "traces" → "logs"',
    ],
  ])('%s: case %#', (code, body, words) => {
    expect(check(body).errors).toMatchObject([{ code, message: expect.stringContaining(words) }]);
  });

  test('connectors do not stand in for the one receiver and exporter that must be defined', () => {
    const body =
      'connectors: {a: }\nservice: {pipelines: {logs: {receivers: [a], exporters: [a]}}}';
    expect(codes(check(body).errors)).toEqual(['no_receivers', 'no_exporters', 'connector_cycle']);
  });

  test('one forward connector that serves two signals makes no false cycle', () => {
    const body = wired(
      '{forward: , count: }',
      'logs/in: otlp > forward',
      'logs/out: forward > count',
      'metrics/in: count > forward',
      'metrics/out: forward > debug',
    );
    expect(check(body)).toMatchObject({ errors: [], notes: [] });
  });

  test('what depends on the build or its flags is only noted', () => {
    const body = wired('{routing: }', 'profiles: otlp > routing', 'logs: routing > debug');
    expect(check(body).errors).toEqual([]);
    expect(codes(check(body).notes)).toEqual([
      'feature_gate',
      'connector_signal',
      'connector_signal',
    ]);
  });

  test('merge keys, redefined anchors and nested keys are resolved', () => {
    const body = `
receivers::otlp/a::protocols: {grpc: }
receivers: {host_metrics: , hostmetrics/old: }
exporters::debug:
service::pipelines:
  logs: &base {receivers: [otlp/a], exporters: [debug]}
  traces: &base {receivers: [hostmetrics / old], exporters: [debug]}
  metrics: {<<: *base}
  metrics/b: {receivers: [host_metrics], <<: [*base]}`;
    expect(check(body)).toMatchObject({ errors: [], notes: [{ code: 'deprecated_name' }] });
    expect(check(body).requirements.components).toEqual([
      'exporter/debug',
      'receiver/host_metrics',
      'receiver/hostmetrics',
      'receiver/otlp',
    ]);
  });

  test('a long chain of connectors is followed, and findings stop at a hundred', () => {
    const links = Array.from({ length: 6000 }, (_, n) => n);
    const connectors = `{${links.map((n) => `c/${n}: `).join(', ')}}`;
    const chain = links.map((n) => `logs/${n}: c/${n} > c/${(n + 1) % links.length}`);
    expect(codes(check(wired(connectors, ...chain)).errors)).toEqual(['connector_cycle']);
    expect(check(wired('', ...chain)).errors).toHaveLength(100);
  });
});

describe('what the collector cannot read, though it is sound YAML', () => {
  test.each([
    ['tab_indentation', '\n  batch:\n  \t', 6, 3],
    ['yaml_syntax', '{batch:}', 4, 14],
    ['yaml_syntax', '{batch: {a: s3cret?}}', 4, 25],
    ['yaml_syntax', '{batch: {a: "s3cret\\/"}}', 4, 25],
    ['invalid_reference', '{batch: {a: "${s3cret!}"}}', 4, 25],
  ])('is refused at its place, without the value: %s in %j', (code, processors, line, column) => {
    const { errors } = check(config({ processors }));
    expect(errors).toMatchObject([{ code, line, column }]);
    expect(errors[0].message).not.toContain('s3cret');
  });
});

describe('old names', () => {
  test('each definition gets one note, with the new name and the first release that has it', () => {
    const body = config({
      exporters: '{otlphttp: , otlphttp/b: , otlp_http/c: }',
      service: `{pipelines: {
        logs: {receivers: [otlp], exporters: [otlphttp, otlphttp/b, otlp_http/c]},
        traces: {receivers: [otlp], exporters: [otlphttp]}}}`,
    });
    const message = expect.stringMatching(/"otlp_http"\. Builds older than v0\.144\.0 reject/);
    expect(check(body).notes).toEqual([
      { code: 'deprecated_name', message, path: 'exporters::otlphttp', line: 2, column: 13 },
      { code: 'deprecated_name', message, path: 'exporters::otlphttp/b', line: 2, column: 25 },
    ]);
  });

  test.each([
    ['connectors: {roundrobin: }', 'Builds older than v0.159.0 may reject'],
    ['receivers: {awss3: }', 'Older builds reject'],
  ])('a note claims no release that is not known: %s', (body, words) => {
    expect(check(body, true).notes).toMatchObject([{ message: expect.stringContaining(words) }]);
  });

  test.each([
    ['exporters: {logging/a: }', 'exporter/logging', /from v0\.111\.0 on lack it.*"debug"/],
    ['extensions: {memory_ballast: }', 'extension/memory_ballast', /current builds.*GOMEMLIMIT/],
    ['processors: {routing: }', 'processor/routing', /"routing" connector/],
  ])('a removed component gets a note, and is still required: %s', (body, component, words) => {
    expect(check(body, true)).toMatchObject({
      errors: [],
      notes: [{ code: 'deprecated_name', line: 1, message: expect.stringMatching(words) }],
      requirements: { components: [component] },
    });
  });

  test('a removal is no rename, and does not touch another kind of the same name', () => {
    expect([...REMOVALS.keys()].filter(newNameOf)).toEqual([]);
    expect(check('receivers: {jaeger: , loki: }\nconnectors: {routing: }', true).notes).toEqual([]);
  });
});

describe('references', () => {
  test.each([
    ['exporters (line 2)', config({ exporters: '${file:out.yaml}' })],
    ['service (line 3)', config({ service: '${env:SERVICE}' })],
    ['service::pipelines (', config({ service: '{pipelines: "${file:${env:DIR}/p.yaml}"}' })],
    ['service::pipelines::logs (', withPipeline('"${env:LOGS}"')],
    ['logs::receivers', withPipeline('{receivers: "${env:IN:-[otlp]}", exporters: [debug]}')],
    ['logs::exporters', withPipeline('{receivers: [otlp], exporters: ["${OUT}"]}')],
    ['connectors', wired('${file:c.yaml}', 'logs: otlp > mine', 'traces: mine > debug')],
  ])('one that hides %s is no error', (place, body) => {
    expect(check(body)).toMatchObject({
      errors: [],
      notes: [],
      requirements: {
        state: 'underivable',
        components: ['exporter/debug', 'receiver/otlp'],
        cause: expect.stringContaining(place),
      },
    });
  });

  test("one in place of a component's settings hides nothing", () => {
    expect(check(config({ receivers: '{otlp: "${file:a}"}' })).requirements.state).toBe('derived');
  });

  test('a mistake beside a reference is still found', () => {
    const body = config({ receivers: '{zipkin: }', exporters: '${file:out.yaml}' });
    expect(codes(check(body).errors)).toEqual(['undefined_component']);
  });
});

describe('fragments and other agents', () => {
  test('a fragment may wire what it does not define, and define what it does not wire', () => {
    const body = `
processors: {batch: }
service::pipelines::traces::exporters: [kafka, span_metrics]`;
    expect(check(body, true)).toEqual({
      errors: [],
      notes: [],
      requirements: {
        state: 'derived',
        components: ['connector/span_metrics', 'exporter/kafka', 'processor/batch'],
      },
      tapPoints: { pipelines: [], complete: false },
    });
  });

  test.each(['', '# Nothing yet.\n', '---\n'])('a fragment may be empty: %j', (body) => {
    expect(check(body, true)).toMatchObject({
      errors: [],
      requirements: { state: 'derived', components: [] },
    });
    expect(codes(check(body).errors)).toEqual(['empty_config']);
  });

  test('a fragment must still be YAML', () => {
    expect(codes(check('exporters: [', true).errors)).toEqual(['yaml_syntax']);
  });

  test.each(['logstash', 'constructor'])('type %s is accepted unchecked', (agentType) => {
    expect(checkConfig({ body: '[[inputs.cpu]]\n', agentType })).toEqual({
      errors: [],
      notes: [],
      requirements: { state: 'not_derived', components: [] },
    });
  });
});
