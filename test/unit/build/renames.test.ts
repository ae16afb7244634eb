import { expect, test } from 'vitest';
import { newNameOf } from '../../../src/domain/build/renames.js';

test.each([
  ['exporter/otlp', 'exporter/otlp_grpc'],
  ['exporter/otlphttp', 'exporter/otlp_http'],
  ['receiver/filelog', 'receiver/file_log'],
  ['processor/k8sattributes', 'processor/k8s_attributes'],
  ['connector/spanmetrics', 'connector/span_metrics'],
  ['extension/awslogs_encoding', 'extension/aws_logs_encoding'],
  ['receiver/otlp', undefined],
  ['exporter/otlp_http', undefined],
  ['constructor', undefined],
])('the new name of %s is %s', (component, expected) => {
  expect(newNameOf(component)).toBe(expected);
});
