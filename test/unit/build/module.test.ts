import { expect, test } from 'vitest';
import { parseModule } from '../../../src/domain/build/module.js';

const path = 'go.opentelemetry.io/collector/exporter/otlpexporter';

test.each([
  [`${path} v0.159.0`, 'v0.159.0'],
  [`${path}@v0.159.0`, 'v0.159.0'],
  [`${path} v0.0.0-20260101120000-abcdef123456`, 'v0.0.0-20260101120000-abcdef123456'],
  [`${path} v2.0.0+incompatible`, 'v2.0.0+incompatible'],
  [`${path} (devel)`, undefined],
  [path, undefined],
])('%s is a module', (text, version) => {
  expect(parseModule(text)).toEqual({ path, version });
});

test.each([
  '',
  'unknown',
  '../local v1.0.0',
  'example.com/../a v1.0.0',
  'example.com//a v1.0.0',
  'example.com/a: v1.0.0',
  `${path} latest`,
  `${path} 0.159.0`,
  `${path} v0.159`,
  `${path} v0.159.0 # more`,
  `${path} v0.159.0\nreplaces:`,
  `example.com/${'a'.repeat(600)} v1.0.0`,
])('text %# is not', (text) => {
  expect(parseModule(text)).toBeUndefined();
});
