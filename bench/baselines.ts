// Runs the two servers that store nothing, under the load that Tidegate gets.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { median } from './figures.js';
import { Load } from './load.js';
import { peakResidentBytes, residentBytes } from './processes.js';
import { benchConfig } from './workload.js';

const pathOf = (name) => fileURLToPath(new URL(`./baselines/${name}`, import.meta.url));

export function startBareWs(agents) {
  return start([process.execPath, ...process.execArgv, pathOf('bare-ws.ts')], agents);
}

/** Gives undefined, and says why, if Go or the module is not to be had. */
export async function startOpampGo(agents) {
  const folder = await mkdtemp(join(tmpdir(), 'tidegate-baseline-'));
  const program = join(folder, 'opamp-go');
  try {
    return (await buildOpampGo(program)) ? await start([program], agents) : undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function buildOpampGo(program) {
  const args = ['build', '-buildvcs=false', '-o', program, '.'];
  try {
    await promisify(execFile)('go', args, { cwd: pathOf('opamp-go') });
    return true;
  } catch (error) {
    const cause = error.code === 'ENOENT' ? '"go" is not on PATH' : error.stderr.trim();
    console.log(`The opamp-go baseline is left out: ${cause}`);
    return false;
  }
}

async function start([file, ...args], agents) {
  const server = spawn(file, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const load = new Load();
  async function stop() {
    await load.stop();
    server.kill();
  }
  try {
    const [port] = await once(server.stdout, 'data');
    const address = `127.0.0.1:${String(port).trim()}`;
    const idleBytes = residentBytes(server.pid);
    await load.connect({ url: `ws://${address}/v1/opamp`, count: agents });

    const times = [];
    return {
      async deploy(round) {
        const request = { method: 'POST', body: benchConfig(round) };
        times.push(await load.timeOffers(() => fetch(`http://${address}/deploy`, request)));
        await load.untilQuiet([server.pid]);
      },
      figures: () => ({
        offered: median(times),
        bytesPerAgent: (peakResidentBytes(server.pid) - idleBytes) / agents,
      }),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
