import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { defaultConfigLimits } from '../../../src/domain/config/limits.js';
import { withoutAdditions } from '../../../src/domain/config/otelcol/additions.js';

const strip = (body) => withoutAdditions(body, defaultConfigLimits);

/** Lines that start with "+" were added. */
const MARKED = `# The edge config.
exporters:
    debug:   # Loud.
+    otlphttp/tidegate_tap:
+        endpoint: http://127.0.0.1:4318
+        headers:
    file: {path: '0o17'}
+extensions:
+    opamp:
+        instance_uid: 0192f0c1-7a10-7000-8000-000000000001
+        server:
+            ws:
+                endpoint: ws://127.0.0.1:41234/v1/opamp
+        ppid: 7

# How it is wired.
service:
+    extensions:
+        - opamp
    pipelines:
        logs:
            exporters:
            - debug
+            - otlphttp/tidegate_tap
    telemetry:
        resource:
            attributes:
+                - name: host.name
+                  value: edge-1
                - name: team
                  value: edge
+                - name: service.instance.id
+                  value: 0192f0c1-7a10-7000-8000-000000000001
+                - {name: service.name, value: otelcol-contrib}
+            os.type: linux
`;
const EFFECTIVE = MARKED.replace(/^\+/gm, '');
const OWN = MARKED.replace(/^\+.*\n/gm, '');

test.each([
  ['as it is', (text) => text],
  ['with a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['as JSON', (text) => JSON.stringify(parse(text))],
  ['as indented JSON', (text) => JSON.stringify(parse(text), null, 2)],
])('additions go, and the rest stays as written: %s', (_, form) => {
  expect(strip(form(EFFECTIVE))).toBe(form(OWN));
});

test('an id leaves a list in brackets from any position', () => {
  const body = (a, b) => `service:
  pipelines:
    logs: {exporters: [${a}]} # Kept.
    traces: {exporters: [${b}]}`;
  const tap = 'otlphttp/tidegate_tap';
  expect(strip(body(`${tap}, a`, `a, ${tap}, b, ${tap}`))).toBe(body('a', 'a, b'));
});

test("a user's own opamp extension loses only its pinned uid", () => {
  const body = (uid) => `extensions:
  opamp:
${uid}    server: {ws: {endpoint: "wss://127.0.0.1.example.com/v1/opamp"}}
service: {extensions: [opamp]}
`;
  expect(strip(body('    instance_uid: 0192f0c1\n'))).toBe(body(''));
  expect(parse(strip('extensions: {opamp/a: {instance_uid: x}}'))).toEqual({
    extensions: { 'opamp/a': {} },
  });
});

test('what an alias still needs is written out', () => {
  const body = `exporters:
  otlphttp/tidegate_tap: {tls: &tls {insecure: true}}
  otlp: {tls: *tls, port: "1"}`;
  expect(parse(strip(body))).toEqual({
    exporters: { otlp: { tls: { insecure: true }, port: '1' } },
  });
});

test.each([
  OWN,
  '',
  'a: [',
  '- a list',
  'extensions: {}\nservice: {extensions: [], telemetry: {resource: {}}}',
  'extensions: {opamp: {instance_uid: "${env:UID}"}}',
  'service: {telemetry: {resource: {host.name: "${env:HOST}", service.version: , service.name: a}}}',
])('text with nothing to remove comes back unchanged: case %#', (body) => {
  expect(strip(body)).toBe(body);
});

const REPORT = `connectors: {}
extensions: {}
exporters:
    nop:
    file:
        rotation: null
processors:
    attributes:
        actions:
            - key: env
              default_value: null
receivers:
    otlp:
        protocols:
            grpc: null
            http:
                endpoint: 127.0.0.1:4318
service:
    telemetry:
        logs: { level: info, sampling: { enabled: true }, error_output_paths: [stderr] }
`;

test('what a collector reports as null was off, and must not come back switched on', () => {
  const { receivers, processors, exporters } = parse(strip(REPORT));

  expect(receivers.otlp.protocols).toEqual({ http: { endpoint: '127.0.0.1:4318' } });
  expect(processors.attributes.actions).toEqual([{ key: 'env' }]);
  expect(exporters).toEqual({ nop: null, file: {} });
});

test('a null in a config as a person wrote it switches a setting on, and stays', () => {
  const written = REPORT.replace('connectors: {}\n', '');

  expect(strip(written)).toBe(written);
});
