import { mkdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { aShell } from '../../support/cli.js';
import { SAMPLES, SECRET } from '../config/samples.js';

const { collector, vectorToml, telegraf, classic } = SAMPLES;

test('a folder is checked without a server, each file as its own type', async () => {
  const shell = aShell();
  for (const name of ['edge', '.git', 'node_modules']) mkdirSync(join(shell.folder, name));
  shell.write('collector.yml', collector.body);
  shell.write('edge/logs.conf', classic.body);
  shell.write('edge/metrics.conf', Buffer.from(`\uFEFF${telegraf.body}`, 'utf16le'));
  shell.write('edge/vector.toml', vectorToml.body);
  for (const name of ['.git/a.yaml', 'node_modules/a.yaml', 'package.json', 'README.md']) {
    shell.write(name, '{}');
  }

  const verdict = (path, { agentType, components }) => ({
    path,
    agentType,
    errors: [],
    warnings: [],
    requirements: { state: 'derived', components },
  });
  expect(await shell.json('validate . --strict')).toEqual({
    valid: true,
    files: [
      verdict('collector.yml', collector),
      verdict('edge/logs.conf', classic),
      verdict('edge/metrics.conf', telegraf),
      verdict('edge/vector.toml', vectorToml),
    ],
  });
});

test('whatever a server would refuse is invalid, and is shown at its place', async () => {
  const shell = aShell();
  shell.write('typo.yaml', collector.body.replace('[debug]', '[debgu]'));
  shell.write('masked.conf', classic.body.replace(SECRET, '[REDACTED]'));
  shell.write('binary.yaml', Buffer.from([0x61, 0x0a, 0xff]));
  shell.write('huge.yaml', '');
  truncateSync(join(shell.folder, 'huge.yaml'), 2 ** 33);
  shell.write('good.toml', vectorToml.body);

  const { code, stdout, stderr } = await shell.run('validate .');
  expect(code).toBe(1);
  expect(stderr).toMatch(/^typo.yaml:8:47: error: .*Did you mean "debug"\?$/m);
  expect(stderr).toContain('masked.conf:14:17: error: Line 14 has [REDACTED]');
  expect(stderr).toContain('binary.yaml:2:1: error: Line 2 is not valid UTF-8');
  expect(stderr).toContain('huge.yaml: error: The file is over the config size limit of 2 MiB');
  expect(stderr).toContain('4 of 5 files failed');
  expect(stdout).toContain('good.toml: vector, valid; requires sink/http, source/file\n');
});

test('text that cannot be read passes with a warning, unless --strict', async () => {
  const shell = aShell();
  const input = '[[inputs.cpu]\n';
  const lenient = await shell.run('validate -', { input });
  expect(lenient.code).toBe(0);
  expect(lenient.stderr).toContain('<stdin>:1:14: warning: Line 1 is not valid TOML');
  expect(lenient.stdout).toMatch(/telegraf, could not be read.*--strict fails/);

  const strict = await shell.run('validate - --strict --json --type telegraf', { input });
  expect(strict.code).toBe(1);
  expect(JSON.parse(strict.stdout)).toMatchObject({
    valid: false,
    files: [{ path: '-', errors: [], warnings: [{ code: 'toml_syntax' }] }],
  });
});

test('a classic Fluent Bit file with a byte-order mark passes --strict, as saving drops it', async () => {
  const shell = aShell();
  shell.write('logs.conf', `\uFEFF${classic.body}`);

  expect(await shell.output('validate logs.conf --strict')).toBe(
    'logs.conf: fluent-bit, valid; requires filter/grep, input/tail, output/es\n',
  );
});

test('an empty file and an oversized one get a remedy that works without a server', async () => {
  const shell = aShell();
  shell.write('empty.yaml', '');
  shell.write('large.yaml', '#'.repeat(2 ** 21 + 1));

  const { stderr } = await shell.run('validate .');
  expect(stderr).toContain('empty.yaml:1:1: error: The file is empty, comments aside. A collector');
  expect(stderr).toContain('over the config size limit of 2 MiB. Split it into a bundle.\n');
});

test('parts of a config pass as a bundle, a partial bundle or fragments, but not alone', async () => {
  const shell = aShell();
  const [components, service] = collector.body.split(/(?=service:)/);
  shell.write('a.yaml', components);
  shell.write('b.yaml', service);

  const { files } = await shell.json('validate a.yaml b.yaml --bundle');
  expect(files[0].requirements.components).toEqual(collector.components);
  await shell.output('validate b.yaml --partial');
  await shell.output('validate b.yaml --fragment');
  const alone = await shell.run('validate b.yaml --bundle');
  expect(alone.code).toBe(1);
  expect(alone.stderr).toContain('b.yaml:3:27: error:');
});

test.each([
  ['missing.yaml', 'Cannot read missing.yaml'],
  ['. --type vectr', 'Did you mean "vector"?'],
  ['.', 'There is no config file in .'],
])('validate %s is misuse', async (words, message) => {
  expect(await aShell().run(`validate ${words}`)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
