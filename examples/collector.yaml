# Takes logs over OTLP, marks each one, and prints it.
receivers:
  otlp:
    protocols:
      http:
        endpoint: 127.0.0.1:4318
processors:
  attributes:
    actions:
      - key: managed.by
        value: tidegate
        action: upsert
exporters:
  debug:
    verbosity: detailed
service:
  pipelines:
    logs:
      receivers: [otlp]
      processors: [attributes]
      exporters: [debug]
