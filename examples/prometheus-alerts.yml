# Scrape every process, in a job named "tidegate". What comes from Postgres is exported by each api
# and worker process alike, hence max(). With several installations, group by a label of yours.
groups:
  - name: tidegate-processes
    rules:
      - alert: TidegateDown
        expr: up{job="tidegate"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer. Read its log.'

      - alert: TidegateNotReady
        expr: tidegate_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'The {{ $labels.role }} on {{ $labels.instance }} is not ready. /readyz?roles=all has the cause.'

      - alert: TidegateCertificateExpiring
        expr: tidegate_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The {{ $labels.port }} certificate on {{ $labels.instance }} has under 14 days left. Renew it.'

      - alert: TidegateStateUnreadable
        expr: max(tidegate_state_readable) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No process can read its metrics from Postgres, so alerts on those cannot fire.

      - alert: TidegatePoolExhausted
        expr: tidegate_pool_waiting > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The {{ $labels.role }} waits for connections. Look for slow queries, or raise database.poolSize.'

      - alert: TidegateGatewayBehind
        expr: min_over_time(tidegate_gateway_unwritten_reports[5m]) > 1000
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} hears more from agents than Postgres takes.'

      - alert: TidegateApiErrors
        expr: |
          sum(rate(tidegate_api_request_seconds_count{status=~"5.."}[5m]))
            / sum(rate(tidegate_api_request_seconds_count[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: More than 5% of API requests fail.

      - alert: TidegateApiSlow
        # These two are streams, which last as long as their reader wants.
        expr: |
          histogram_quantile(0.95, sum by (le) (
            rate(tidegate_api_request_seconds_bucket{method="get", route!~"/events|/audit/export"}[5m])
          )) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One API read in twenty takes over a second.

  - name: tidegate-work
    rules:
      - alert: TidegateOutboxStuck
        expr: max(tidegate_outbox_oldest_seconds) > 120
        labels: { severity: critical }
        annotations:
          summary: Rollouts and decisions do not reach Temporal. Check the workers and Temporal.

      - alert: TidegateRolloutPaused
        expr: max(tidegate_rollouts{state="paused"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Rollouts have been paused for an hour. Resume them, or roll them back.

      - alert: TidegateRollbackFailed
        expr: |
          max(tidegate_rollouts{state="rollback_failed"})
            > max(tidegate_rollouts{state="rollback_failed"} offset 1h)
        labels: { severity: critical }
        annotations:
          summary: A rollback has not brought all its agents back.

      - alert: TidegateApprovalWaiting
        expr: max by (kind) (tidegate_approvals_oldest_seconds) > 4 * 3600
        labels: { severity: info }
        annotations:
          summary: 'A {{ $labels.kind }} has waited four hours for approval.'

      - alert: TidegateAgentsUnhealthy
        expr: |
          max(tidegate_agents{health="unhealthy"})
            / sum(max by (health) (tidegate_agents{health!="offline"})) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than 10% of the online agents are unhealthy.

      - alert: TidegateAgentsLost
        expr: |
          sum(max by (health) (tidegate_agents{health!="offline"}))
            < 0.8 * sum(max by (health) (tidegate_agents{health!="offline"} offset 1h))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A fifth fewer agents are online than an hour ago.

      - alert: TidegateDeliveryFailed
        expr: time() - max(tidegate_delivery_last_failure_timestamp_seconds > 0) < 3600
        labels: { severity: warning }
        annotations:
          summary: A notification was given up. The log of deliveries has the cause.

      - alert: TidegateGitSyncStale
        expr: time() - max(tidegate_git_sync_last_success_timestamp_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No sync from Git has succeeded for 15 minutes.

      - alert: TidegateReleasePollStale
        expr: time() - max(tidegate_release_poll_last_success_timestamp_seconds) > 6 * 3600
        for: 15m
        labels: { severity: info }
        annotations:
          summary: No poll for releases has succeeded for six hours.

      - alert: TidegateRetentionStale
        expr: time() - max(tidegate_retention_last_success_timestamp_seconds) > 6 * 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Retention has not finished for six hours. Check its Schedule in Temporal.
