// Stands in for Fluent Bit: its command line, its two formats and how a start fails. `dummy` feeds
// the `file` output, and `tcp` only holds its port.
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { parse as parseYaml } from 'yaml';

const EXIT_FAILED_START = 255;
const PROPERTIES = {
  inputs: { dummy: ['dummy', 'rate'], tcp: ['listen', 'port'], process_exporter_metrics: [] },
  processors: { content_modifier: [] },
  filters: { modify: ['match', 'add'] },
  outputs: { file: ['match', 'path', 'file', 'format'] },
};

const { values: flags } = parseArgs({
  options: {
    version: { type: 'boolean' },
    help: { type: 'boolean' },
    'dry-run': { type: 'boolean' },
    config: { type: 'string' },
  },
});

if (flags.version) console.log('Fluent Bit v5.1.1\nGit commit: 0a1b2c3');
else if (flags.help) help();
else if (flags['dry-run']) dryRun();
else await run();

function help() {
  const heading = (text) => console.log(`\n\x1b[1m${text}\x1b[0m`);
  const row = (name) => console.log(`  ${name.padEnd(24)}What it does`);
  heading('Available Options');
  row('-D, --dry-run');
  for (const [kind, plugins] of Object.entries(PROPERTIES)) {
    heading(kind[0].toUpperCase() + kind.slice(1));
    Object.keys(plugins).forEach(row);
  }
  heading('Internal');
  console.log(' Event Loop  = epoll');
}

function dryRun() {
  load();
  console.error('configuration test is successful');
}

async function run() {
  const sections = load();
  const named = (name) => sections.filter((plugin) => plugin.name === name);
  for (const { listen, port } of named('tcp')) await serve(listen, port);
  const service = sections.find(({ http_server }) => http_server);
  if (service) await serve(service.http_listen, service.http_port);
  setInterval(() => {
    const records = named('dummy').map(({ dummy }) => `${dummy}\n`);
    for (const { path, file } of named('file')) appendFileSync(join(path, file), records.join(''));
  }, 100);
}

async function serve(host, port) {
  const server = createServer((_, response) => response.end('ok'));
  await once(server.listen(Number(port), host), 'listening').catch(() => {
    fail('[engine] input initialization failed', EXIT_FAILED_START);
  });
}

function load() {
  const read = /\.ya?ml$/i.test(flags.config) ? readYaml : readClassic;
  const sections = read(flags.config);
  const plugins = sections.filter(({ kind }) => kind in PROPERTIES);
  for (const { kind, name, ...properties } of plugins) {
    const unknown = Object.keys(properties).find((key) => !PROPERTIES[kind][name].includes(key));
    if (unknown) fail(`[config] ${name}: unknown configuration property '${unknown}'.`);
  }
  return sections;
}

function readYaml(file) {
  const { includes = [], service = {}, pipeline = {} } = parseYaml(readText(file));
  const own = Object.entries(pipeline).flatMap(([kind, plugins]) =>
    plugins.map(({ processors: _, ...plugin }) => ({ kind, ...plugin })),
  );
  return [...includes.flatMap((name) => readYaml(resolve(dirname(file), name))), service, ...own];
}

function readClassic(file) {
  const sections = [];
  for (const line of readText(file).split('\n').filter(Boolean)) {
    const [, key, value] = /^\s*(\S+)\s*(.*)/.exec(line);
    if (key === '@INCLUDE') sections.push(...readClassic(resolve(dirname(file), value)));
    else if (key.startsWith('[')) sections.push({ kind: `${key.slice(1, -1).toLowerCase()}s` });
    else if (line.startsWith(' ')) sections.at(-1)[key.toLowerCase()] = value;
    else fail('[config] indentation level is too low');
  }
  return sections;
}

function readText(file) {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return fail('configuration file contains errors, aborting.');
  }
}

function fail(message, exitCode = 1) {
  console.error(`[error] ${message}`);
  process.exit(exitCode);
}
