import { createHash } from 'node:crypto';
import type { AvailableComponents } from '../../opamp/messages.js';

/** Component types by plural kind, such as `{ receivers: ['otlp'] }`. */
export type ComponentTypes = Record<string, string[]>;

export interface Build {
  name: string;
  version: string;
  components: ComponentTypes;
}

const KINDS = ['receivers', 'processors', 'exporters', 'extensions', 'connectors'];

// A builder-made collector lists a renamed component under both of its names.
const CORE: ComponentTypes = {
  receivers: ['otlp', 'nop', 'prometheus', 'host_metrics', 'hostmetrics', 'jaeger', 'zipkin'],
  processors: ['batch', 'memory_limiter', 'attributes', 'resource', 'filter'],
  exporters: ['debug', 'nop', 'otlp_grpc', 'otlp', 'otlp_http', 'otlphttp', 'file', 'prometheus'],
  extensions: ['opamp', 'health_check', 'pprof', 'zpages'],
  connectors: ['forward'],
};

const ONLY_IN_CONTRIB: ComponentTypes = {
  receivers: ['file_log', 'filelog', 'journald', 'kafka', 'statsd', 'syslog'],
  processors: [
    ...['transform', 'tail_sampling', 'probabilistic_sampler', 'redaction'],
    ...['k8s_attributes', 'k8sattributes', 'resource_detection', 'resourcedetection'],
  ],
  exporters: ['kafka', 'prometheus_remote_write', 'prometheusremotewrite'],
  extensions: ['basicauth', 'bearertokenauth', 'file_storage'],
  connectors: ['count', 'routing', 'span_metrics', 'spanmetrics'],
};

const CONTRIB: ComponentTypes = Object.fromEntries(
  KINDS.map((kind) => [kind, [...(CORE[kind] ?? []), ...(ONLY_IN_CONTRIB[kind] ?? [])]]),
);

/** Modelled on the published distributions, with a sample of their components. */
export const BUILDS = {
  contrib: { name: 'otelcol-contrib', version: '0.165.0', components: CONTRIB },
  olderContrib: { name: 'otelcol-contrib', version: '0.159.0', components: CONTRIB },
  core: { name: 'otelcol', version: '0.165.0', components: CORE },
} satisfies Record<string, Build>;

const inventories = new WeakMap<Build, AvailableComponents>();

/** Worked out once per build, and shared by all the agents that run it. */
export function inventoryOf(build: Build): AvailableComponents {
  const known = inventories.get(build);
  if (known) return known;

  const components = Object.fromEntries(KINDS.map((kind) => [kind, modulesOf(build, kind)]));
  const hash = createHash('sha256').update(JSON.stringify(components)).digest();
  const inventory = { hash, components };
  inventories.set(build, inventory);
  return inventory;
}

function modulesOf({ components, version }: Build, kind: string): Record<string, string> {
  const singular = kind.slice(0, -1);
  const modules = (components[kind] ?? []).toSorted().map((type) => {
    // Both names of a renamed component share a module.
    const name = type === 'otlp_grpc' ? 'otlp' : type.replaceAll('_', '');
    return [type, `simulated.invalid/${singular}/${name}${singular} v${version}`] as const;
  });
  return Object.fromEntries(modules);
}
