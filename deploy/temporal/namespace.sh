#!/bin/sh
# Creates the namespace "default" unless it exists. Temporal opens its port before it can answer.
set -u

for _ in $(seq 30); do
  temporal operator namespace describe --namespace default >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace default --retention 72h || true
  sleep 2
done

echo "Temporal at $TEMPORAL_ADDRESS has no namespace yet. Its log has the cause." >&2
exit 1
