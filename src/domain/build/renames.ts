/** The present name of a component that upstream has renamed, both as `kind/type`. */
export function newNameOf(component: string): string | undefined {
  return new Map([
    ['exporter/otlphttp', 'exporter/otlp_http'],
    ['exporter/otlp', 'exporter/otlp_grpc'],
  ]).get(component);
}
