import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { birthOf, signal } from '../../src/system/processes.js';
import { aFolder } from '../unit/embedded/support.js';
import { startServer } from '../unit/opamp/loopback-server.js';
import { packageOf, packageOffer, startMirror } from './packages.js';
import { offerUntilEnd, startUpdater } from './updater.js';

export const COLLECTOR_UID = '0198c5a2-7b1e-7c3d-9a4f-5e6d7c8b9a01';

/**
 * A script that answers as a collector does. `validate` and `start` are lines of shell. Its pid is
 * in place, whole, before it counts as started, so that no reader finds an old or an empty one.
 */
export function aCollector(version, { validate = 'true', start = 'true' } = {}) {
  return Buffer.from(`#!/bin/sh
case "$1" in
  --version) echo "otelcol version ${version}"; exit ;;
  featuregate) exit ;;
  validate) ${validate}; exit ;;
esac
echo $$ > pid.new && mv pid.new pid
${start}
echo ${version} >> started
read -r _ < never
`);
}

export const CRASHES = { start: 'echo "Error: cannot start pipelines" >&2; exit 1' };

/** It returns once the collector has started or ended, so that no test depends on their speed. */
const RESTART = `#!/bin/sh
cd "$(dirname "$0")"
. ./before-restart
[ -f pid ] && kill "$(cat pid)"
starts=$(wc -l < started)
REGION=eu $LAUNCHER bin/otelcol --config storage/effective.yaml \\
  --feature-gates service.AllowNoPipelines --set=a=b > storage/agent.log 2>&1 &
for _ in $(seq 3000); do
  [ "$(wc -l < started)" -gt "$starts" ] && exit 0
  kill -0 $! 2> /dev/null || { rm pid; exit 0; }
  sleep 0.01
done
`;

/**
 * What the updater sees of an upstream supervisor, made of shell scripts and running 1.0.0, with a
 * server and a mirror. The interop suite has the same with real collectors.
 */
export async function anUpstreamHost() {
  const folder = aFolder();
  const at = (name) => join(folder, name);
  const read = (name) => readFileSync(at(name), 'utf8');
  const write = (name, text) => writeFileSync(at(name), text, { mode: 0o755 });
  const [server, mirror] = [await startServer(), await startMirror()];

  mkdirSync(at('bin'));
  mkdirSync(at('storage'));
  execFileSync('mkfifo', [at('never')]);
  write('bin/otelcol', aCollector('1.0.0'));
  chmodSync(at('bin/otelcol'), 0o750);
  write('storage/effective.yaml', 'service: {}\n');
  write('storage/persistent_state.yaml', `instance_id: ${COLLECTOR_UID}\n`);
  write('started', '');
  write('before-restart', '');
  write('restart', RESTART);

  const pid = () => (existsSync(at('pid')) ? Number(read('pid')) : undefined);
  const host = {
    server,
    mirror,
    at,
    read,
    write,
    restart: () => execFileSync(at('restart'), { stdio: 'ignore' }),
    /** The version of each collector that has come up, in order. */
    starts: () => read('started').trim().split('\n'),
    running: async () => (pid() && (await birthOf(pid())) ? host.starts().at(-1) : undefined),
    /** All that the updater has left beside the binary, and among its own copies. */
    files: () => [...readdirSync(at('bin')), ...readdirSync(at('updater-state/kept'))],

    startUpdater: (flags = {}) =>
      startUpdater(folder, {
        server: server.url,
        binary: at('bin/otelcol'),
        'supervisor-storage': at('storage'),
        'restart-command': `'${at('restart')}'`,
        'startup-timeout': '1ms',
        settle: '1ms',
        heartbeat: '20ms',
        ...flags,
      }),

    offerOf(version, binary = aCollector(version), options = {}) {
      const file = mirror.publish(`otelcol_${version}.tar.gz`, packageOf(binary), options);
      return packageOffer(version, file);
    },
    install: (offer, giveUp) => offerUntilEnd(server, offer, giveUp),
  };
  onTestFinished(() => void (pid() && signal(pid(), 'SIGKILL')));
  host.restart();
  return host;
}
