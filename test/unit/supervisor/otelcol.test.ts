import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { otelcol } from '../../../src/supervisor/adapters/otelcol.js';
import { aFolder } from '../embedded/support.js';

const answering = (stdout) => vi.fn(async () => ({ stdout, stderr: '' }));
const enabling = (list) => `service: { extensions: ${list} }`;

test.each([
  [
    [enabling('[a]'), 'receivers:', enabling('[b, a]'), 'service::extensions: [c]'],
    '["a","b","c"]',
  ],
  [[enabling('[a]'), enabling('[]')], '["a"]'],
  [[enabling('[a]'), enabling('[b, a]')], undefined],
  [[enabling('[a]'), enabling('null'), enabling('[b]')], undefined],
  [[enabling('[a]'), enabling('"${env:LIST}"')], undefined],
  [[enabling('[a]'), '{{'], undefined],
])('the files %j need the extensions %s added', async (bodies, joined) => {
  const folder = aFolder();
  const files = bodies.map((_, index) => join(folder, `${index}.yaml`));
  files.forEach((file, index) => writeFileSync(file, bodies[index]));
  const sources = joined ? [...files, `yaml:service::extensions: ${joined}`] : files;

  expect(await otelcol.runArgs({ main: files[0], files })).toEqual(
    sources.flatMap((source) => ['--config', source]),
  );
});

test("the validator gets the agent's own arguments, such as feature gates", async () => {
  const ask = answering('');
  await otelcol.validate({ main: '/a', files: ['/a'] }, ask, ['--feature-gates=x']);
  expect(ask.mock.calls).toEqual([[['validate', '--config', '/a', '--feature-gates=x']]]);
});

test.each([
  ['receivers:\n  - name: otlp\n    module: m v1', { otlp: 'm v1' }],
  ['receivers:\n  - name: otlp', { otlp: '' }],
  ['receivers: [otlp]', { otlp: '' }],
  ['unknown command', undefined],
])('the listing %j has the receivers %j', async (listing, receivers) => {
  expect((await otelcol.components(answering(listing)))?.receivers).toEqual(receivers);
});
