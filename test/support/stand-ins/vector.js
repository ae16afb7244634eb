// Stands in for Vector: its command line, its log lines and how a reload ends. It knows a few
// components, and only a file sink does anything, which is to write the lines of `demo_logs`.
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';

const EXIT_CONFIG = 78;
const PARSERS = { 'config-json': JSON.parse, 'config-toml': parseToml, 'config-yaml': parseYaml };
const FIELDS = {
  sources: { demo_logs: ['format', 'lines', 'interval'], socket: ['mode', 'address', 'tls'] },
  transforms: { remap: ['inputs', 'source'] },
  sinks: { file: ['inputs', 'path', 'encoding'] },
};

const paths = { type: 'string', multiple: true, default: [] };
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    version: { type: 'boolean' },
    format: { type: 'string' },
    'no-environment': { type: 'boolean' },
    'config-dir': { type: 'string' },
    config: paths,
    threads: { type: 'string' },
    ...Object.fromEntries(Object.keys(PARSERS).map((flag) => [flag, paths])),
  },
});

if (flags.version) console.log('vector 0.57.0 (x86_64-unknown-linux-gnu 0a1b2c3 2026-07-14)');
else if (positionals[0] === 'list') list();
else if (positionals[0] === 'validate') validate();
else run();

function list() {
  if (flags.format !== 'json') throw new Error('The stand-in lists only as JSON.');
  const kinds = Object.entries(FIELDS).map(([kind, types]) => [kind, Object.keys(types)]);
  console.log(JSON.stringify({ ...Object.fromEntries(kinds), enrichment_tables: ['file'] }));
}

function validate() {
  if (flags.config.length > 0) throw new Error("unexpected argument '--config' found");
  if (flags.threads) throw new Error("unexpected argument '--threads' found");
  try {
    const config = load();
    if (!flags['no-environment']) build(config);
    console.log('Validated');
  } catch (error) {
    // Unlike its log, the validator's report goes to the standard output.
    console.log(`Failed to load\n--------------\nx ${error.message}`);
    process.exitCode = EXIT_CONFIG;
  }
}

function run() {
  let running;
  try {
    running = build(load());
  } catch (error) {
    log('ERROR', `Configuration error. error=${error.message}`);
    process.exit(EXIT_CONFIG);
  }
  process.on('SIGHUP', () => (running = reload(running)));
  setInterval(() => write(running), 100);
  log('INFO', 'Vector has started.');
  bindSources(running);
  if (running.api?.enabled) listen(running.api.address);
}

/** Gives the config to go on with, which is the old one after any failure. */
function reload(running) {
  try {
    const config = load();
    if (config.timezone === running.timezone) {
      build(config);
      log('INFO', 'Vector has reloaded.');
      bindSources(config);
      return config;
    }
    log('ERROR', 'Config reload rejected due to non-reloadable global options.');
  } catch (error) {
    log('ERROR', `Configuration error. error=${error.message}`);
  }
  log('ERROR', 'Reload was not successful.');
  return running;
}

function load() {
  const files = Object.entries(PARSERS).flatMap(([flag, parse]) =>
    flags[flag].map((path) => parse(readFileSync(path, 'utf8'))),
  );
  for (const path of [...flags.config, ...positionals.slice(1)]) {
    files.push(PARSERS[`config-${extname(path).slice(1)}`](readFileSync(path, 'utf8')));
  }
  const folder = flags['config-dir'];
  for (const name of folder ? readdirSync(folder) : []) {
    files.push(parseYaml(readFileSync(join(folder, name), 'utf8')));
  }
  const config = Object.assign({}, ...files);
  for (const [kind, types] of Object.entries(FIELDS)) {
    config[kind] = Object.assign({}, ...files.map((file) => file[kind]));
    for (const { type, ...fields } of Object.values(config[kind])) {
      const unknown = Object.keys(fields).find((field) => !types[type].includes(field));
      if (unknown) throw new Error(`unknown field \`${unknown}\``);
    }
  }
  const inputs = Object.values(config.sinks).flatMap((sink) => sink.inputs);
  const loose = inputs.find((id) => !config.sources[id] && !config.transforms[id]);
  if (loose) throw new Error(`Input "${loose}" doesn't match any components.`);
  return config;
}

function build(config) {
  for (const [id, { tls }] of Object.entries(config.sources)) {
    if (tls && !existsSync(tls.crt_file)) {
      throw new Error(`Source "${id}": Could not open certificate file "${tls.crt_file}"`);
    }
  }
  return config;
}

/** A source takes its port only after Vector has announced success, and ends Vector if it fails. */
function bindSources({ sources }) {
  for (const { address } of Object.values(sources)) {
    if (address) listen(address);
  }
}

function listen(address) {
  const [host, port] = address.split(':');
  const server = createServer((_, response) => response.end('{"ok":true}'));
  server.listen(Number(port), host).on('error', () => {
    log('ERROR', 'Failed to bind to listener socket. error=Address already in use');
    process.exit(1);
  });
}

function write({ sources, sinks }) {
  for (const { inputs, path } of Object.values(sinks)) {
    const lines = inputs.flatMap((id) => sources[id].lines ?? []);
    for (const line of lines) appendFileSync(path, `${line}\n`);
  }
}

function log(level, message) {
  console.error(`${new Date().toISOString()} ${level} vector: ${message}`);
}
