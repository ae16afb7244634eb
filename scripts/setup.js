// Installs and builds whatever is missing or out of date. It runs before anything is installed,
// so it imports nothing but Node itself until then.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const at = (...parts) => join(root, ...parts);

export async function setUp({ force = false, installed = false } = {}) {
  assertNodeVersion();
  await whenChanged('node_modules/.tidegate-installed', ['package-lock.json'], () => {
    // npm runs `prepare` after its own install, which need not be repeated.
    if (!installed || !existsSync(at('node_modules/typescript'))) install();
  });
  if (force) rmSync(at('dist'), { recursive: true, force: true });
  await whenChanged('dist/.built', ['package-lock.json', 'tsconfig.json', ...sources()], build);
  await whenChanged('dist/.built-ui', ['package-lock.json', ...uiSources()], buildUi);
}

function assertNodeVersion() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 20 || (major === 20 && minor >= 19)) return;
  fail(`Tidegate needs Node 20.19 or later, and this is ${process.version}. Install a newer one.`);
}

async function whenChanged(stamp, inputs, work) {
  const hash = createHash('sha256');
  for (const input of inputs.filter((file) => existsSync(at(file)))) {
    hash.update(input).update(readFileSync(at(input)));
  }
  const digest = hash.digest('hex');
  if (existsSync(at(stamp)) && readFileSync(at(stamp), 'utf8') === digest) return;
  await work();
  writeFileSync(at(stamp), digest);
}

function sources() {
  return readdirSync(at('src'), { recursive: true })
    .filter((file) => /\.(ts|proto)$/.test(file) && !file.includes('generated'))
    .map((file) => join('src', file))
    .sort();
}

function uiSources() {
  return readdirSync(at('ui'), { recursive: true })
    .filter((file) => /\.(tsx?|css|html|svg)$/.test(file))
    .map((file) => join('ui', file))
    .sort();
}

function install() {
  console.error('… installing dependencies');
  const flags = [
    '--ignore-scripts',
    '--include=dev',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ];
  // The last three undo what an outer `npm install -g` or `npm pack` passes down.
  run('npm', ['ci', ...flags, '--global=false', '--dry-run=false', '--prefix', root]);
}

async function build() {
  console.error('… building');
  rmSync(at('dist'), { recursive: true, force: true });
  const { generateProtobuf } = await import('./generate-protobuf.js');
  await generateProtobuf();
  // Types are `npm run typecheck`'s job, and checking them would triple the wait.
  run(process.execPath, [at('node_modules/typescript/bin/tsc'), '--noCheck']);
  cpSync(at('src/opamp/generated'), at('dist/opamp/generated'), { recursive: true });

  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: at('dist/workflows/index.js'),
    logger: new DefaultLogger('ERROR'),
  });
  writeFileSync(at('dist/workflows.bundle.js'), code);
}

function buildUi() {
  console.error('… building the web UI');
  const vite = at('node_modules/vite/bin/vite.js');
  // A test runner's NODE_ENV would select React's slow build for development.
  run(process.execPath, [vite, 'build', 'ui', '--logLevel', 'warn'], { NODE_ENV: 'production' });
}

function run(command, args, env = {}) {
  // Standard output stays free for whatever runs next.
  const options = { cwd: root, env: { ...process.env, ...env }, stdio: ['ignore', 2, 2] };
  const { status } = spawnSync(command, args, options);
  if (status !== 0) fail(`"${[command, ...args].join(' ')}" failed. Its output is above.`);
}

function fail(message) {
  console.error(`✗ ${message}`);
  process.exit(1);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  // `npm pack` and `npx` run `prepare` too, without having installed anything.
  const { npm_lifecycle_event: event, npm_command: command } = process.env;
  const installed = event === 'prepare' && command !== 'pack' && command !== 'exec';
  await setUp({ force: process.argv.includes('--force'), installed });
}
