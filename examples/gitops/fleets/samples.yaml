# yaml-language-server: $schema=../../../docs/reference/fleet.schema.json
# "tidegate validate" tries the rules on these.
apiVersion: tidegate/v1
kind: SampleAgent
metadata:
  name: an edge host
spec:
  attributes: { host.name: edge-ams-1, os.type: linux }
---
apiVersion: tidegate/v1
kind: SampleAgent
metadata:
  name: a payments host
spec:
  labels: { env: prod }
  attributes: { host.name: payments-prod-1, os.type: linux }
---
apiVersion: tidegate/v1
kind: SampleAgent
metadata:
  name: the Bridge of the payments cluster
spec:
  attributes:
    host.name: payments-gateway
    opentelemetry.io/opamp.bridge.mode: standalone
