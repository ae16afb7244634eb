import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const MODULE = 'github.com/influxdata/telegraf';

/** With the tag `custom`, only the plugins named are compiled. All of them take far too long. */
const TAGS = [
  'custom',
  'aggregators.minmax',
  'inputs.file',
  'inputs.socket_listener',
  'outputs.file',
  'outputs.health',
  'parsers.influx',
  'processors.override',
  'serializers.influx',
];

const moduleDirectory = fileURLToPath(new URL('.', import.meta.url));

/**
 * Builds the Telegraf that `go.mod` pins, and returns its path. After a change to that or to the
 * tags, run the tests once with `GOFLAGS=-mod=mod` to bring `go.sum` up to date.
 */
export async function buildTelegraf(): Promise<string> {
  const output = join(moduleDirectory, '..', 'bin', 'telegraf');
  const pins = await readFile(join(moduleDirectory, 'go.mod'), 'utf8');
  const version = /telegraf v(\S+)/.exec(pins)?.[1];
  const flags = [
    '-buildvcs=false',
    `-tags=${TAGS.join(',')}`,
    `-ldflags=-s -w -X ${MODULE}/internal.Version=${version}`,
  ];
  await promisify(execFile)('go', ['build', ...flags, '-o', output, `${MODULE}/cmd/telegraf`], {
    cwd: moduleDirectory,
  });
  return output;
}
