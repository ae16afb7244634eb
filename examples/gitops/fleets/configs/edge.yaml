receivers:
  otlp:
    protocols:
      http:
        endpoint: localhost:4318
processors:
  batch:
exporters:
  debug:
service:
  pipelines:
    logs:
      receivers: [otlp]
      processors: [batch]
      exporters: [debug]
