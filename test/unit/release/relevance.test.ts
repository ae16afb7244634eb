import { expect, test } from 'vitest';
import { readEntry } from '../../../src/domain/release/entry.js';
import { judgeFor } from '../../../src/domain/release/relevance.js';

function judge(bullet, component, modules = []) {
  const entry = readEntry('breaking', bullet.split('\n'));
  return judgeFor(new Map([[component, modules]]))(entry);
}

test.each([
  ['receiver/nginx', 'receiver/nginx'],
  ['nginxreceiver', 'receiver/nginx'],
  ['receiver/nginxreceiver', 'receiver/nginx'],
  ['Flink metrics receiver', 'receiver/flinkmetrics'],
  ['dockerstatsreceiver', 'receiver/docker_stats'],
  ['exporter/otlp_http', 'exporter/otlphttp'],
  ['exporter/otlp_grpc', 'exporter/otlp'],
  ['otlpexporter', 'exporter/otlp_grpc'],
  ['exporter/otlp', 'exporter/load_balancing'],
  ['hostmetricsreceiver/cpuscraper', 'receiver/host_metrics'],
  ['hostmetrics/process', 'receiver/host_metrics'],
  ['extension/storage', 'extension/file_storage'],
  ['extension/storage/filestorage', 'extension/file_storage'],
  ['extension/observer', 'extension/k8s_observer'],
  ['oauth2clientauthextension', 'extension/oauth2client'],
  ['receivercreator', 'receiver/receiver_creator'],
  ['receiver/receiver_creator', 'receiver/receiver_creator'],
  ['pkg/ottl', 'processor/transform'],
  ['pkg/stanza', 'receiver/file_log'],
  ['otlp exporter/receiver', 'exporter/otlp'],
  ['kafka', 'exporter/kafka'],
  ['kafkareceiver, kafkaexporter', 'exporter/kafka'],
  ['receiver/kafka exporter/kafka', 'exporter/kafka'],
  ['receiver/kafka & exporter/kafka', 'receiver/kafka'],
  ['kafka receiver and exporter', 'receiver/kafka'],
  ['kafka receiver and exporter', 'exporter/kafka'],
])('the label "%s" reaches a fleet that uses %s', (label, component) => {
  expect(judge(`\`${label}\`: Drop it`, component)).toEqual({ to: 'used', affects: [component] });
});

test.each([
  ['`contrib`: Remove the zipkin exporter and receiver', 'receiver/zipkin'],
  ['`contrib`: Remove the zipkin exporter and receiver', 'exporter/zipkin'],
  ['`pkg/translator`: Change names\n  This touches the zipkinexporter.', 'exporter/zipkin'],
  ['Remove `exporter/zipkin`', 'exporter/zipkin'],
])('%j reaches a fleet that uses %s by its words', (bullet, component) => {
  expect(judge(bullet, component).affects).toEqual([component]);
});

test("a component is also known by its module's folder", () => {
  const modules = ['example.com/receiver/acmewidgetreceiver'];
  expect(judge('`receiver/acmewidget`: Drop it', 'receiver/widgets', modules).to).toBe('used');
});

test.each([
  ['exporter/otlp_http', 'unrelated'],
  ['receiver/otlp', 'unrelated'],
  ['nginxreceiver, processor/batch', 'unrelated'],
  ['all', 'everyone'],
  ['receivers', 'everyone'],
  ['pkg/confighttp', 'everyone'],
  ['exporterhelper', 'everyone'],
  ['exporter/exporterhelper', 'everyone'],
  ['exporter/sending_queue', 'everyone'],
  ['exporter/exporterqueue', 'everyone'],
  ['receiver/scrapererror', 'everyone'],
  ['extension/auth', 'everyone'],
  ['exporter/*', 'everyone'],
  ['extension/opamp', 'everyone'],
  ['nginxreceiver, service', 'everyone'],
  ['nginxreceiver, gizmo', 'unrecognised'],
  ['otlp(http)exporter', 'unrecognised'],
  ['container image', 'unrecognised'],
])('for a fleet with only the otlp exporter, "%s" is filed under %s', (label, to) => {
  expect(judge(`\`${label}\`: Drop it`, 'exporter/otlp').to).toBe(to);
});

test('an entry without a label is kept', () => {
  expect(judge('Drop it', 'exporter/otlp')).toEqual({ to: 'unrecognised', affects: [] });
});

test.each([
  ['processor/k8sattribute', 'processor/k8sattributes'],
  ['processor/k8satributes', 'processor/k8s_attributes'],
  ['extension/storage/db', 'extension/db_storage'],
  ['extension/observer/k8s', 'extension/k8s_observer'],
  ['exporter/splunk', 'exporter/splunk_hec'],
  ['all exporter', 'exporter/debug'],
])('the label "%s" may mean %s, and is kept', (label, component) => {
  expect(judge(`\`${label}\`: Drop it`, component).to).toBe('unrecognised');
});

test('a similar name is set aside once a build shows that it is another component', () => {
  const entry = readEntry('breaking', ['`exporter/acme_logs`: Drop it']);
  const used = new Map([['exporter/acme', []]]);

  expect(judgeFor(used)(entry).to).toBe('unrecognised');
  expect(judgeFor(used, ['exporter/acme_logs'])(entry).to).toBe('unrelated');
});
