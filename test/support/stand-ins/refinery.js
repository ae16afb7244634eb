// Stands in for Refinery: its command line, its two kinds of file and its HTTP port. It samples
// nothing, and like Refinery it has no handler for SIGHUP.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { parseArgs } from 'node:util';
import { parse as parseYaml } from 'yaml';

const GROUPS = ['General', 'Network', 'Debugging', 'GRPCServerParameters', 'PeerManagement'];

const paths = { type: 'string', multiple: true, default: [] };
const { values: flags } = parseArgs({
  options: {
    version: { type: 'boolean' },
    validate: { type: 'boolean' },
    config: paths,
    rules_config: paths,
  },
});

if (flags.version) console.log('Version: 3.2.2');
else if (flags.validate) validate();
else run();

function validate() {
  load();
  console.log('Config and Rules validated successfully.');
}

function run() {
  const { config, rules } = load();
  const server = createServer(({ url, headers }, response) => {
    const mayQuery = headers['x-honeycomb-refinery-query'] === config.Debugging?.QueryAuthToken;
    if (url === '/alive' || url === '/ready') response.end('{}');
    else if (url === '/query/allrules/json' && mayQuery) response.end(JSON.stringify(rules));
    else response.writeHead(400).end();
  });
  const [host, port] = config.Network.ListenAddr.split(':');
  server.listen(Number(port), host).on('error', ({ message }) => {
    // Refinery stays up without its port.
    console.log(`level=error msg="failed to ListenAndServe: ${message}"`);
    setInterval(() => {}, 1000);
  });
}

function load() {
  const config = merge(flags.config, 'refinery.yaml');
  const rules = merge(flags.rules_config, 'rules.yaml');
  const unknown = Object.keys(config).find((group) => !GROUPS.includes(group));
  if (unknown) fail(`ERROR: Validation failed for config:\n  unknown group ${unknown}`);
  if (!rules.Samplers?.__default__) {
    fail('ERROR: Validation failed for rules:\n  Samplers must include a __default__ sampler');
  }
  return { config, rules };
}

function merge(files, usual) {
  if (files.length === 0) fail(`open /etc/refinery/${usual}: no such file or directory`);
  return Object.assign({}, ...files.map((file) => parseYaml(readFileSync(file, 'utf8'))));
}

/** Refinery writes its complaints to the standard output. */
function fail(message) {
  console.log(message);
  process.exit(1);
}
