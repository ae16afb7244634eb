export interface Rename {
  from: string;
  to: string;
  /** The first release that has the new name. */
  since?: string;
  /** Where the first is not known, a release that has it. */
  by?: string;
}

/** Upstream's renamed components, by kind. Renaming goes on, so this is never complete. */
export const RENAMES: Record<string, Rename[]> = {
  receiver: [
    { from: 'azureeventhub', to: 'azure_event_hub', since: '0.145.0' },
    { from: 'mongodbatlas', to: 'mongodb_atlas', since: '0.145.0' },
    { from: 'azuremonitor', to: 'azure_monitor', since: '0.148.0' },
    { from: 'ciscoos', to: 'cisco_os', since: '0.148.0' },
    { from: 'prometheusremotewrite', to: 'prometheus_remote_write', since: '0.148.0' },
    { from: 'yanggrpc', to: 'yang_grpc', since: '0.148.0' },
    { from: 'filelog', to: 'file_log', since: '0.149.0' },
    { from: 'httpcheck', to: 'http_check', since: '0.150.0' },
    { from: 'namedpipe', to: 'named_pipe', since: '0.150.0' },
    { from: 'tcplog', to: 'tcp_log', since: '0.150.0' },
    { from: 'tlscheck', to: 'tls_check', since: '0.150.0' },
    { from: 'udplog', to: 'udp_log', since: '0.150.0' },
    { from: 'windowseventlog', to: 'windows_event_log', since: '0.150.0' },
    { from: 'filestats', to: 'file_stats', since: '0.151.0' },
    { from: 'fluentforward', to: 'fluent_forward', since: '0.151.0' },
    { from: 'hostmetrics', to: 'host_metrics', since: '0.151.0' },
    { from: 'k8sobjects', to: 'k8s_objects', since: '0.151.0' },
    { from: 'sshcheck', to: 'ssh_check', since: '0.151.0' },
    { from: 'cloudfoundry', to: 'cloud_foundry', since: '0.152.0' },
    { from: 'kafkametrics', to: 'kafka_metrics', since: '0.152.0' },
    { from: 'kubeletstats', to: 'kubelet_stats', since: '0.152.0' },
    { from: 'tcpcheck', to: 'tcp_check', since: '0.152.0' },
    { from: 'apachespark', to: 'apache_spark', since: '0.154.0' },
    { from: 'windowsservice', to: 'windows_service', since: '0.154.0' },
    { from: 'splunkenterprise', to: 'splunk_enterprise', since: '0.155.0' },
    { from: 'awscloudwatch', to: 'aws_cloudwatch', since: '0.156.0' },
    { from: 'awslambda', to: 'aws_lambda' },
    { from: 'awss3', to: 'aws_s3' },
    { from: 'envoyals', to: 'envoy_als' },
    { from: 'flinkmetrics', to: 'flink_metrics' },
    { from: 'azureblob', to: 'azure_blob' },
    { from: 'otlpjsonfile', to: 'otlp_json_file' },
    { from: 'webhookevent', to: 'webhook_event' },
  ],
  processor: [
    { from: 'k8sattributes', to: 'k8s_attributes', since: '0.146.0' },
    { from: 'logdedup', to: 'log_dedup', since: '0.151.0' },
    { from: 'metricstransform', to: 'metrics_transform', since: '0.152.0' },
    { from: 'resourcedetection', to: 'resource_detection', since: '0.153.0' },
    { from: 'cumulativetodelta', to: 'cumulative_to_delta', since: '0.157.0' },
    { from: 'deltatocumulative', to: 'delta_to_cumulative' },
    { from: 'deltatorate', to: 'delta_to_rate' },
  ],
  exporter: [
    { from: 'otlp', to: 'otlp_grpc', since: '0.144.0' },
    { from: 'otlphttp', to: 'otlp_http', since: '0.144.0' },
    { from: 'googlecloudstorage', to: 'google_cloud_storage', since: '0.148.0' },
    { from: 'loadbalancing', to: 'load_balancing', since: '0.153.0' },
    { from: 'prometheusremotewrite', to: 'prometheus_remote_write', since: '0.154.0' },
    { from: 'azureblob', to: 'azure_blob', by: '0.159.0' },
    { from: 'azuremonitor', to: 'azure_monitor', by: '0.159.0' },
    { from: 'bmchelix', to: 'bmc_helix', by: '0.159.0' },
    { from: 'honeycombmarker', to: 'honeycomb_marker', by: '0.165.0' },
  ],
  connector: [
    { from: 'servicegraph', to: 'service_graph', since: '0.151.0' },
    { from: 'spanmetrics', to: 'span_metrics', since: '0.151.0' },
    { from: 'metricsaslogs', to: 'metrics_as_logs', by: '0.159.0' },
    { from: 'otlpjson', to: 'otlp_json', by: '0.159.0' },
    { from: 'roundrobin', to: 'round_robin', by: '0.159.0' },
    { from: 'signaltometrics', to: 'signal_to_metrics', by: '0.159.0' },
    { from: 'slowsql', to: 'slow_sql', by: '0.159.0' },
  ],
  extension: [
    { from: 'azureauth', to: 'azure_auth', by: '0.159.0' },
    { from: 'cgroupruntime', to: 'cgroup_runtime', by: '0.159.0' },
    { from: 'awslogs_encoding', to: 'aws_logs_encoding' },
    { from: 'googlecloudlogentry_encoding', to: 'google_cloud_logentry_encoding' },
  ],
};
