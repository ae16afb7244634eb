/** The first text of a new config: small, whole, and within every official collector build. */
export const STARTER = `receivers:
  otlp:
    protocols:
      grpc:
        endpoint: localhost:4317

exporters:
  debug:

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [debug]
`;
