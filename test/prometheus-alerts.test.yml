# For "promtool test rules": a day in which all is well, and one that ends with all gone wrong.
rule_files: [../examples/prometheus-alerts.yml]
evaluation_interval: 5m

tests:
  - name: no alert fires on a healthy installation
    interval: 1m
    input_series:
      - series: up{job="tidegate", instance="a"}
        values: 1x1440
      - series: tidegate_ready{role="worker"}
        values: 1x1440
      - series: tidegate_certificate_expiry_timestamp_seconds{port="opamp"}
        values: 1382400x1440
      - series: tidegate_state_readable
        values: 1x1440
      - series: tidegate_pool_waiting{role="api"}
        values: 0x1440
      - series: tidegate_gateway_unwritten_reports
        values: 20x1440
      - series: tidegate_api_request_seconds_count{status="200"}
        values: 0+100x1440
      - series: tidegate_api_request_seconds_count{status="503"}
        values: 0+1x1440
      - series: tidegate_api_request_seconds_bucket{method="get", route="/agents", le="1"}
        values: 0+100x1440
      - series: tidegate_api_request_seconds_bucket{method="get", route="/agents", le="10"}
        values: 0+100x1440
      - series: tidegate_api_request_seconds_bucket{method="get", route="/agents", le="+Inf"}
        values: 0+100x1440
      - series: tidegate_api_request_seconds_bucket{method="get", route="/events", le="+Inf"}
        values: 0+50x1440
      - series: tidegate_outbox_oldest_seconds
        values: 1x1440
      - series: tidegate_rollouts{state="paused"}
        values: 0x1440
      - series: tidegate_rollouts{state="rollback_failed"}
        values: 2x1440
      - series: tidegate_approvals_oldest_seconds{kind="wave"}
        values: 600x1440
      - series: tidegate_agents{health="healthy", instance="a"}
        values: 95x1440
      - series: tidegate_agents{health="unhealthy", instance="a"}
        values: 5x1440
      - series: tidegate_agents{health="offline", instance="a"}
        values: 40x1440
      - series: tidegate_delivery_last_failure_timestamp_seconds
        values: 0x1440
      - series: tidegate_git_sync_last_success_timestamp_seconds
        values: 0+60x1440
      - series: tidegate_release_poll_last_success_timestamp_seconds
        values: 0+60x1440
      - series: tidegate_retention_last_success_timestamp_seconds
        values: 0+60x1440
    promql_expr_test:
      - expr: ALERTS
        eval_time: 24h
        exp_samples: []

  - name: every alert fires on its fault
    interval: 1m
    input_series:
      - series: up{job="tidegate", instance="a"}
        values: 0x1440
      - series: tidegate_ready{role="worker"}
        values: 0x1440
      - series: tidegate_certificate_expiry_timestamp_seconds{port="opamp"}
        values: 1209600x1440
      - series: tidegate_state_readable
        values: 0x1440
      - series: tidegate_pool_waiting{role="api"}
        values: 3x1440
      - series: tidegate_gateway_unwritten_reports
        values: 5000x1440
      - series: tidegate_api_request_seconds_count{status="200"}
        values: 0+100x1440
      - series: tidegate_api_request_seconds_count{status="503"}
        values: 0+20x1440
      - series: tidegate_api_request_seconds_bucket{method="get", route="/agents", le="1"}
        values: 0+50x1440
      - series: tidegate_api_request_seconds_bucket{method="get", route="/agents", le="10"}
        values: 0+100x1440
      - series: tidegate_api_request_seconds_bucket{method="get", route="/agents", le="+Inf"}
        values: 0+100x1440
      - series: tidegate_outbox_oldest_seconds
        values: 300x1440
      - series: tidegate_rollouts{state="paused"}
        values: 1x1440
      - series: tidegate_rollouts{state="rollback_failed"}
        values: 2x1409 3x30
      - series: tidegate_approvals_oldest_seconds{kind="wave"}
        values: 0+60x1440
      - series: tidegate_agents{health="healthy", instance="a"}
        values: 95x1409 50x30
      - series: tidegate_agents{health="healthy", instance="b"}
        values: 95x1409 50x30
      - series: tidegate_agents{health="unhealthy", instance="a"}
        values: 10x1440
      - series: tidegate_agents{health="offline", instance="a"}
        values: 400x1440
      - series: tidegate_delivery_last_failure_timestamp_seconds
        values: 0x1409 84600x30
      - series: tidegate_git_sync_last_success_timestamp_seconds
        values: 600x1440
      - series: tidegate_release_poll_last_success_timestamp_seconds
        values: 0x1440
      - series: tidegate_retention_last_success_timestamp_seconds
        values: 0x1440
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 24h
        exp_samples:
          - { labels: '{alertname="TidegateDown"}', value: 1 }
          - { labels: '{alertname="TidegateNotReady"}', value: 1 }
          - { labels: '{alertname="TidegateCertificateExpiring"}', value: 1 }
          - { labels: '{alertname="TidegateStateUnreadable"}', value: 1 }
          - { labels: '{alertname="TidegatePoolExhausted"}', value: 1 }
          - { labels: '{alertname="TidegateGatewayBehind"}', value: 1 }
          - { labels: '{alertname="TidegateApiErrors"}', value: 1 }
          - { labels: '{alertname="TidegateApiSlow"}', value: 1 }
          - { labels: '{alertname="TidegateOutboxStuck"}', value: 1 }
          - { labels: '{alertname="TidegateRolloutPaused"}', value: 1 }
          - { labels: '{alertname="TidegateRollbackFailed"}', value: 1 }
          - { labels: '{alertname="TidegateApprovalWaiting"}', value: 1 }
          - { labels: '{alertname="TidegateAgentsUnhealthy"}', value: 1 }
          - { labels: '{alertname="TidegateAgentsLost"}', value: 1 }
          - { labels: '{alertname="TidegateDeliveryFailed"}', value: 1 }
          - { labels: '{alertname="TidegateGitSyncStale"}', value: 1 }
          - { labels: '{alertname="TidegateReleasePollStale"}', value: 1 }
          - { labels: '{alertname="TidegateRetentionStale"}', value: 1 }
