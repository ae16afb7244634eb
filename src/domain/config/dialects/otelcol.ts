import type { Dialect } from '../dialect.js';
import { checkCollectorBundle } from '../otelcol/bundle.js';
import { checkCollectorConfig } from '../otelcol/check.js';

export const otelcol: Dialect = {
  title: 'OpenTelemetry Collector',
  hasComponents: true,
  extensions: ['.yaml', '.yml'],
  recognises: (body) => /^\uFEFF?(?:receivers|exporters|connectors):/m.test(body),
  formatOf: () => 'yaml',
  check: checkCollectorConfig,
  checkBundle: checkCollectorBundle,
};
