import { describe, expect, test } from 'vitest';
import { checkBundle, checkConfig, defaultConfigLimits } from '../../../src/domain/config/check.js';

const check = (bodies, partial = false) => {
  const files = Object.entries(bodies).map(([key, body]) => ({ key, body }));
  return checkBundle({ files, partial, agentType: 'otelcol' });
};

const BASE = `receivers:
  otlp:
exporters:
  debug:
service:
  pipelines:
    logs: {receivers: [otlp], exporters: [debug]}
`;
const exportingTo = (ids) => `service: {pipelines: {logs: {exporters: ${ids}}}}`;

describe('a bundle', () => {
  test('may wire in one entry what another defines', () => {
    expect(check({ a: BASE, b: 'exporters: {kafka: }', c: exportingTo('[debug, kafka]') })).toEqual(
      {
        errors: [],
        notes: [],
        requirements: {
          state: 'derived',
          components: ['exporter/debug', 'exporter/kafka', 'receiver/otlp'],
          requiredBy: { 'exporter/debug': ['a'], 'exporter/kafka': ['b'], 'receiver/otlp': ['a'] },
        },
        tapPoints: { pipelines: [{ name: 'logs', exporters: ['debug', 'kafka'] }], complete: true },
      },
    );
  });

  test('has each finding at its place in its own entry', () => {
    const later = '\uFEFF# Ü\r\nservice:\r\n  pipelines:\r\n    logs: {exporters: [debgu]}\r\n';
    expect(check({ z: `${later}processors:`, a: BASE })).toMatchObject({
      errors: [{ code: 'undefined_component', file: 'z', line: 4, column: 24 }],
      notes: [{ code: 'unused_component', file: 'a', line: 4, column: 3 }],
    });
  });

  test('blames a wrong value on the entry that set it last', () => {
    expect(check({ a: BASE, b: '\nreceivers: {otlp: true}' }).errors).toMatchObject([
      { code: 'wrong_shape', file: 'b', line: 2, column: 13 },
    ]);
    expect(check({ a: 'receivers: [wrong]', b: BASE }).errors).toEqual([]);
  });

  test.each([
    ['10', '2'],
    ['Z', 'a'],
    ['\uFFFD', '😀'],
    ['z', ''],
  ])('merges %j before %j', (first, second) => {
    const { tapPoints } = check(
      { [second]: exportingTo('[b]'), [first]: exportingTo('[a]') },
      true,
    );
    expect(tapPoints.pipelines).toEqual([{ name: 'logs', exporters: ['b'] }]);
  });

  test('loses to a null what earlier entries had there', () => {
    const { errors, requirements } = check({ a: BASE, b: 'receivers:' });
    expect(errors).toMatchObject([
      { code: 'undefined_component', file: 'a' },
      { code: 'no_receivers', file: 'b' },
    ]);
    expect(requirements.requiredBy['receiver/otlp']).toEqual(['a']);
  });

  test.each([
    ['exporters:', 'exporters', ['undefined_component', 'no_exporters']],
    ['exporters:\n---\nexporters: {file: }', 'exporters', ['undefined_component']],
    ['service:', 'service', ['no_pipelines']],
    ['service: {pipelines: }', 'service::pipelines', ['no_pipelines']],
    [exportingTo(''), 'service::pipelines::logs::exporters', ['incomplete_pipeline']],
  ])('says which entry erased what it lacks: %j', (later, path, codes) => {
    const [b, c = ''] = later.split('---\n');
    const message = expect.stringContaining(
      `"${path}" has no value in b, which erases what a has under it. Remove that key from b`,
    );
    expect(check({ a: BASE, b, c }).errors).toMatchObject(codes.map((code) => ({ code, message })));
  });

  test('blames no erasure for what no entry had', () => {
    const typo = check({ a: BASE, b: 'exporters:', c: BASE.replace('[debug]', '[debgu]') });
    expect(typo.errors).toMatchObject([{ message: expect.stringContaining('Did you mean') }]);
    const [missing] = check({ a: 'receivers:', b: 'receivers:' }).errors;
    expect(missing.message).toContain('as partial');
  });

  test('attributes a component to the entries whose definitions count', () => {
    const { requirements } = check(
      {
        a: 'exporters: {kafka: , file: }',
        b: 'exporters:',
        c: 'exporters: {kafka: {topic: x}}',
        d: 'exporters: {kafka: {brokers: []}}',
        e: 'exporters: {kafka/other: }',
        f: exportingTo('[kafka]'),
      },
      true,
    );
    expect(requirements.requiredBy).toEqual({ 'exporter/kafka': ['c', 'd', 'e'] });
  });

  test('that is partial attributes what the host defines to the entries that wire it', () => {
    const enabling = 'service: {extensions: [pprof]}';
    const bodies = {
      a: exportingTo('[file]'),
      b: exportingTo('[kafka]'),
      c: enabling,
      d: enabling,
    };
    const { errors, requirements } = check(bodies, true);
    expect(errors).toEqual([]);
    expect(requirements.components).toEqual(['exporter/kafka', 'extension/pprof']);
    expect(requirements.requiredBy).toEqual({
      'exporter/kafka': ['b'],
      'extension/pprof': ['c', 'd'],
    });
  });

  test('may have empty entries, though not only those', () => {
    expect(check({ a: '', b: BASE, c: '# Later.\n' })).toMatchObject({ errors: [], notes: [] });
    expect(check({ a: '' }).errors).toMatchObject(Array(3).fill({ file: 'a', line: 1 }));
  });

  test('names every entry that cannot be read', () => {
    expect(check({ a: BASE, b: 'x:\n\ty: 1', c: '- a list' })).toMatchObject({
      errors: [
        { code: 'tab_indentation', file: 'b', line: 2 },
        { code: 'wrong_shape', file: 'c', line: 1 },
      ],
      requirements: { state: 'underivable', cause: expect.stringMatching(/^In b: Line 2/) },
    });
  });

  test('names the entry whose reference hides structure', () => {
    expect(check({ a: BASE, b: '\nprocessors: ${file:p.yaml}' }).requirements).toMatchObject({
      state: 'underivable',
      cause: expect.stringContaining('processors (b, line 2)'),
    });
  });

  test('is checked without expanding the aliases in its settings', () => {
    const levels = Array.from(
      { length: 50 },
      (_, n) => `l${n + 1}: &l${n + 1} {a: *l${n}, b: *l${n}}`,
    );
    const body = `receivers: {otlp: {l0: &l0 {a: b}, ${levels.join(', ')}}}`;
    const files = [BASE, body, body].map((text, index) => ({ key: `${index}`, body: text }));
    // Written out, these would outlast any timeout.
    const limits = { ...defaultConfigLimits, maxExpandedBytes: Infinity };
    expect(checkBundle({ files, partial: false, agentType: 'otelcol' }, limits).errors).toEqual([]);
  });
});

describe('tap points', () => {
  const pointsOf = (body) => checkConfig({ body, agentType: 'otelcol' }).tapPoints;
  const logs = { name: 'logs', exporters: ['debug'] };

  test('spell names and ids as the config does, through aliases and merge keys', () => {
    const body = `service:
  pipelines:
    "logs / a": &base {exporters: [file / x, forward]}
    traces: {<<: *base}`;
    const exporters = ['file / x', 'forward'];
    expect(pointsOf(body)).toEqual({
      pipelines: [
        { name: 'logs / a', exporters },
        { name: 'traces', exporters },
      ],
      complete: true,
    });
  });

  test.each([
    '    traces: ${file:traces.yaml}',
    '    traces: {exporters: "${env:OUT}"}',
    '    traces: {exporters: [debug, "${env:OUT}"]}',
    '    traces: {receivers: [otlp]}',
    '    traces::exporters: [debug]',
    '    traces: {exporters: [debug]}\n  pipelines::traces::exporters: [file]',
    'service::pipelines::traces: {exporters: [debug]}',
  ])('leave out a list that the tap could not repeat: %s', (line) => {
    expect(pointsOf(BASE + line)).toEqual({ pipelines: [logs], complete: false });
  });

  test.each([
    BASE.replace('exporters:\n  debug:', 'exporters: ${file:exporters.yaml}'),
    BASE.replace('exporters:\n  debug:', 'exporters::debug:'),
    'service: {pipelines: "${file:pipelines.yaml}"}',
    'service: ${file:service.yaml}',
  ])('are none where the tap would displace a section: case %#', (body) => {
    expect(pointsOf(body)).toEqual({ pipelines: [], complete: false });
  });

  test('are complete when a reference hides only receivers', () => {
    const body = BASE.replace('[otlp]', '"${env:IN}"');
    expect(pointsOf(body)).toEqual({ pipelines: [logs], complete: true });
  });

  test('of a partial bundle are never complete', () => {
    const host = 'service: {pipelines: {traces: {processors: [batch]}}}';
    expect(check({ a: BASE, b: host }, true).tapPoints).toEqual({
      pipelines: [logs],
      complete: false,
    });
  });
});
