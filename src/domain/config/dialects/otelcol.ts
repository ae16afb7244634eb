import type { Dialect } from '../dialect.js';
import { checkCollectorConfig } from '../otelcol/check.js';

export const otelcol: Dialect = {
  title: 'OpenTelemetry Collector',
  hasComponents: true,
  check: checkCollectorConfig,
};
