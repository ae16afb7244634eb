import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const READY = 'Everything is ready';
const PATIENCE_MS = 30_000;
/** Without this, every collector would want the same port for its own metrics. */
const NO_METRICS = '--config=yaml:service::telemetry::metrics::level: none';

/** Starts a collector on the files, in their order, and stops it once it is up. */
export async function tryToStart(executable, bodies) {
  const folder = await mkdtemp(join(tmpdir(), 'tidegate-verdict-'));
  try {
    await Promise.all(bodies.map((body, index) => writeFile(join(folder, `${index}.yaml`), body)));
    const flags = bodies.map((_, index) => `--config=${index}.yaml`);
    const collector = spawn(executable, [...flags, NO_METRICS], {
      cwd: folder,
      env: { EXPORTERS: '[nop]', LEVEL: 'basic' },
      stdio: ['ignore', 'ignore', 'pipe'],
      timeout: PATIENCE_MS,
      killSignal: 'SIGKILL',
    });
    let log = '';
    collector.stderr.setEncoding('utf8').on('data', (text) => {
      log += text;
      if (log.includes(READY)) collector.kill('SIGKILL');
    });
    const [exitCode] = await once(collector, 'close');
    const started = log.includes(READY);
    if (!started && exitCode === null) throw new Error(`The collector hung.\n${log}`);
    return { started, log };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
