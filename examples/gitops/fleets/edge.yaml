# yaml-language-server: $schema=../../../docs/reference/fleet.schema.json
apiVersion: tidegate/v1
kind: Fleet
metadata:
  name: edge
spec:
  rules:
    - match: { kind: collector, host.name: [edge-*, sim-*] }
  rollout:
    soak: 5s
  configs:
    main: { file: configs/edge.yaml }
  defaults:
    otelcol: main
