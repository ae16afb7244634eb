const CONFIG_BYTES = 4096;

/** A valid collector config of 4 KB, which differs from round to round. */
export function benchConfig(round) {
  const build = (actions) => `receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
processors:
  attributes:
    actions:
${actions.join('')}exporters:
  otlp_http:
    endpoint: https://telemetry.example.com
    headers:
      authorization: Bearer not-a-real-token
service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [attributes]
      exporters: [otlp_http]
`;
  const actions = [];
  while (build(actions).length < CONFIG_BYTES) {
    const key = `bench.attribute.${actions.length}`;
    actions.push(`      - key: ${key}\n        value: round-${round}\n        action: upsert\n`);
  }
  return build(actions);
}
