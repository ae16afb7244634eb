# yaml-language-server: $schema=../../../docs/reference/fleet.schema.json
apiVersion: tidegate/v1
kind: Fleet
metadata:
  name: payments
spec:
  rules:
    - match: { kind: collector, host.name: payments-* }
  rollout:
    waves:
      - { size: canary }
      - { size: 25%, approval: true }
    soak: 10m
  collector:
    distribution: otelcol-contrib
    version: 0.160.0
  configs:
    main: { file: configs/payments.yaml }
    verbose: { file: configs/verbose.yaml, fragment: true }
  bundles:
    debugging:
      entries:
        - { key: 10-main.yaml, config: main }
        - { key: 20-verbose.yaml, config: verbose }
  flags:
    debugging:
      enabled: true
      variants:
        - { name: tagged, config: debugging, match: { tags.debug: 'true' } }
  defaults:
    otelcol: main
