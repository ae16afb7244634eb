import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { freePort } from '../../src/dev/embedded/ports.js';
import { BINARY, uniqueName } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { buildInteropBinaries } from './build.js';

export const COLD_BUILD_MS = 30 * 60_000;

/** Builds the binaries that the environment does not name. */
export async function findBinaries() {
  const { TIDEGATE_INTEROP_SUPERVISOR: supervisor, TIDEGATE_INTEROP_COLLECTOR: collector } =
    process.env;
  const built = supervisor && collector ? undefined : await buildInteropBinaries();
  return {
    collector: collector ? resolve(collector) : built.collector,
    supervisor: supervisor ? resolve(supervisor) : built.supervisor,
  };
}

/** A folder and a port for one real collector under a supervisor. */
export async function aHost(binaries) {
  const folder = await mkdtemp(join(tmpdir(), 'tidegate-interop-'));
  const output = join(folder, 'logs.jsonl');
  const endpoint = `127.0.0.1:${await freePort()}`;
  let supervisor;
  let log = '';
  onTestFailed(() => console.error(log.slice(-4000)));
  onTestFinished(async () => {
    await host.stop();
    await rm(folder, { recursive: true, force: true });
  });

  const host = {
    folder,
    /** Where `supervise` has its `--config-path`, `collector.yaml`. */
    configFolder: join(folder, 'etc'),

    /** A config that stamps each log record with `label`, and writes it to a file. */
    config: (label, { extensions = {}, exporter = {} } = {}) => `receivers:
  otlp: { protocols: { http: { endpoint: '${endpoint}' } } }
processors:
  attributes:
    actions:
      - { key: config, value: ${label}, action: upsert }
exporters:
  file: ${JSON.stringify({ path: output, append: true, flush_interval: '50ms', ...exporter })}
extensions: ${JSON.stringify(extensions)}
service:
  extensions: ${JSON.stringify(Object.keys(extensions))}
  telemetry: { metrics: { level: none } }
  pipelines:
    logs: { receivers: [otlp], processors: [attributes], exporters: [file] }
`,

    /** Makes only the changes to the snippet that its comments ask for. */
    async start(snippet, localConfig) {
      let settings = snippet.replace(/(?<=executable: )\S+/, binaries.collector);
      if (localConfig) {
        const path = join(folder, 'local.yaml');
        await writeFile(path, localConfig);
        settings = settings.replace(/# config_files: \[.*?\]/, `config_files: [${path}]`);
      }
      await writeFile(join(folder, 'supervisor.yaml'), settings);
      supervisor = spawn(binaries.supervisor, ['--config=supervisor.yaml'], {
        cwd: folder,
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      supervisor.stderr.on('data', (text) => (log += text));
      await once(supervisor, 'spawn');
    },

    /** Runs the collector under `tidegate supervise`. `files` go in the config folder, by name. */
    async supervise({ server, token, binary = binaries.collector, files = {}, flags = [] }) {
      await mkdir(host.configFolder, { recursive: true });
      for (const [name, body] of Object.entries(files)) {
        await writeFile(join(host.configFolder, name), body);
      }
      await writeFile(join(folder, 'token'), token);
      const line = [
        ...['supervise', '--type', 'otelcol', '--server', server, '--token-file', 'token'],
        ...['--binary', binary, '--config-path', 'etc/collector.yaml', '--state-dir', 'state'],
        // The long wait ends as soon as the collector says that it is ready.
        ...['--heartbeat', '300ms', '--settle', '40s', '--after-ready', '1ms', ...flags],
      ];
      supervisor = spawn(process.execPath, [BINARY, ...line], {
        cwd: folder,
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      supervisor.stderr.on('data', (text) => (log += text));
      await once(supervisor, 'spawn');
    },

    async stop() {
      if (!supervisor?.pid || supervisor.exitCode !== null || supervisor.signalCode) return;
      supervisor.kill('SIGTERM');
      await once(supervisor, 'exit');
    },

    /** Sends a new log record over OTLP, and returns the label with which it comes out. */
    async stamp() {
      const text = uniqueName('record');
      const logRecords = [{ body: { stringValue: text } }];
      const request = {
        method: 'POST',
        headers: { 'Content-Type': 'application/json' },
        body: JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] }),
      };
      await eventually(async () =>
        expect((await fetch(`http://${endpoint}/v1/logs`, request)).status).toBe(200),
      );
      return eventually(async () => {
        const lines = (await readFile(output, 'utf8')).split('\n');
        const { resourceLogs } = JSON.parse(lines.find((line) => line.includes(text)));
        const { attributes } = resourceLogs[0].scopeLogs[0].logRecords[0];
        return attributes.find(({ key }) => key === 'config').value.stringValue;
      });
    },
  };
  return host;
}
