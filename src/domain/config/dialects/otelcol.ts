import type { Dialect } from '../dialect.js';
import { checkCollectorBundle } from '../otelcol/bundle.js';
import { checkCollectorConfig } from '../otelcol/check.js';

export const otelcol: Dialect = {
  title: 'OpenTelemetry Collector',
  hasComponents: true,
  check: checkCollectorConfig,
  checkBundle: checkCollectorBundle,
};
