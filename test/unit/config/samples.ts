export const SECRET = 'fakehunter2';

/** A sound config of each type and format, each with one secret. */
export const SAMPLES = {
  collector: {
    agentType: 'otelcol',
    key: 'tidegate.yaml',
    components: ['exporter/debug', 'receiver/redis'],
    body: `receivers:
  redis:
    password: "${SECRET}"
exporters:
  debug:
service:
  pipelines:
    metrics: {receivers: [redis], exporters: [debug]}
`,
  },
  vectorYaml: {
    agentType: 'vector',
    key: 'tidegate.yaml',
    components: ['sink/http', 'source/file', 'transform/route'],
    body: `sources:
  app:
    type: file
    include: [/var/log/app.log]
transforms:
  split:
    type: route
    inputs: [app]
    route:
      errors: .level == "error"
sinks:
  store:
    type: http
    inputs: [split.errors]
    buffer: {type: disk}
    auth:
      password: "${SECRET}"
`,
  },
  vectorToml: {
    agentType: 'vector',
    key: 'tidegate.toml',
    components: ['sink/http', 'source/file'],
    body: `[sources.app]
type = "file"
include = ["/var/log/app.log"]
max_line_bytes = 1024

[sinks.store]
type = "http"
inputs = ["app"]
buffer.type = "disk"
auth = { user = "me", password = "${SECRET}" }
`,
  },
  telegraf: {
    agentType: 'telegraf',
    key: 'tidegate.toml',
    components: [
      'aggregator/minmax',
      'input/cpu',
      'output/influxdb_v2',
      'processor/rename',
      'secretstore/os',
    ],
    body: `[agent]
  interval = "10s"

[[inputs.cpu]]
  percpu = true

[[processors.rename]]
  [[processors.rename.replace]]
    tag = "#host"
[[aggregators.minmax]]
[[aggregators.minmax]]
[[secretstores.os]]
[[outputs.influxdb_v2]]
  token = "${SECRET}"
`,
  },
  classic: {
    agentType: 'fluent-bit',
    key: 'tidegate.conf',
    components: ['filter/grep', 'input/tail', 'output/es'],
    body: `[SERVICE]
    Flush 1

[INPUT]
    Name Tail
    Path /var/log/app.log

[FILTER]
    NAME  grep
    Match *

[output]
    name es
    HTTP_Passwd ${SECRET}
`,
  },
  fluentBitYaml: {
    agentType: 'fluent-bit',
    key: 'tidegate.yaml',
    components: ['filter/lua', 'input/tail', 'output/es', 'processor/content_modifier'],
    body: `pipeline:
  inputs:
    - name: tail
      processors:
        logs:
          - name: lua
          - name: content_modifier
            action: delete
            key: user
  outputs:
    - name: es
      match: "*"
      http_passwd: "${SECRET}"
`,
  },
  refinery: {
    agentType: 'refinery',
    key: 'tidegate.yaml',
    components: [],
    body: `General:
  ConfigurationVersion: 2
Network:
AccessKeys:
  SendKey: "${SECRET}"
`,
  },
};
