export interface DemoConfig {
  /** Also how a later start recognises the version. */
  message: string;
  body: string;
}

export const BASELINE: DemoConfig = {
  message: 'Demo: batch and forward OTLP',
  body: collectorConfig('', 'batch'),
};

const MEMORY_LIMITER = `  memory_limiter:
    check_interval: 1s
    limit_percentage: 80
`;

export const CHANGE: DemoConfig = {
  message: 'Demo: limit memory',
  body: collectorConfig(MEMORY_LIMITER, 'memory_limiter, batch'),
};

function collectorConfig(moreProcessors: string, chain: string): string {
  return `receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
processors:
${moreProcessors}  batch:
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
`;
}
