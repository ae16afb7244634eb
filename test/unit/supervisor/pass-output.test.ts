import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { passTo } from '../../../src/supervisor/process/pass-output.js';
import { until } from '../../support/until.js';

const MEGABYTE = 1024 * 1024;

test('output that nobody reads is dropped, and a reader that returns is told how much', async () => {
  const sink = new PassThrough();
  const pass = passTo(sink);
  for (let count = 0; count < 20; count++) pass(Buffer.alloc(MEGABYTE, '.'));
  expect(sink.writableLength).toBe(9 * MEGABYTE);

  let read = '';
  sink.on('data', (chunk) => (read += chunk));
  await until(() => sink.writableLength === 0);
  pass(Buffer.from('more'));

  await until(() => read.endsWith('more'));
  expect(read.slice(9 * MEGABYTE)).toContain(`dropped ${11 * MEGABYTE} bytes`);
});
