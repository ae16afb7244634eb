function collectorConfig({ head = '', processors = '', chain = 'batch' } = {}) {
  return `${head}receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
  hostmetrics:
    scrapers: { cpu: {}, memory: {} }
processors:
${processors}  batch:
    timeout: 5s
exporters:
  otlp:
    endpoint: backend.example.com:4317
service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [${chain}]
      exporters: [otlp]
    metrics:
      receivers: [otlp, hostmetrics]
      processors: [batch]
      exporters: [otlp]
`;
}

export const BASELINE = { message: 'Forward traces and metrics', body: collectorConfig() };

export const SAMPLED = {
  message: 'Keep a quarter of the traces',
  body: collectorConfig({
    processors: '  probabilistic_sampler:\n    sampling_percentage: 25\n',
    chain: 'probabilistic_sampler, batch',
  }),
};

export const BROKEN = {
  message: 'Try another port',
  body: collectorConfig({
    head: '# simulate: fail listen tcp 127.0.0.1:4317: address already in use\n',
  }),
};

export const FRAGMENT = {
  fragment: true,
  body: 'service:\n  telemetry:\n    logs:\n      level: debug\n',
};
