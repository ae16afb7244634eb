export interface Removal {
  /** The first release whose distributions lack it, where that is known. */
  since?: string;
  remedy: string;
}

const USE_OTLP_EXPORTER = 'Use an OTLP exporter.';
const USE_OTLP_RECEIVER = 'Use the "otlp" receiver.';

/**
 * Well-known components that upstream has dropped, as `kind/type`. These are no renames: a build
 * that has the successor does not start on a config that names the old one.
 */
export const REMOVALS = new Map<string, Removal>([
  ['receiver/opencensus', { since: '0.132.0', remedy: USE_OTLP_RECEIVER }],
  ['receiver/sapm', { since: '0.133.0', remedy: USE_OTLP_RECEIVER }],
  ['receiver/signalfx', { since: '0.157.0', remedy: USE_OTLP_RECEIVER }],
  ['processor/routing', { remedy: 'Use the "routing" connector.' }],
  ['processor/servicegraph', { remedy: 'Use the "service_graph" connector.' }],
  ['processor/spanmetrics', { remedy: 'Use the "span_metrics" connector.' }],
  ['exporter/jaeger', { since: '0.85.0', remedy: USE_OTLP_EXPORTER }],
  ['exporter/jaeger_thrift', { since: '0.85.0', remedy: USE_OTLP_EXPORTER }],
  ['exporter/logging', { since: '0.111.0', remedy: 'Use the "debug" exporter.' }],
  ['exporter/loki', { since: '0.131.0', remedy: USE_OTLP_EXPORTER }],
  ['exporter/opencensus', { since: '0.132.0', remedy: USE_OTLP_EXPORTER }],
  ['exporter/sapm', { since: '0.147.0', remedy: USE_OTLP_EXPORTER }],
  ['extension/memory_ballast', { remedy: 'Set the environment variable GOMEMLIMIT instead.' }],
]);
