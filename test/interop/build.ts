import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const moduleDirectory = fileURLToPath(new URL('.', import.meta.url));

const COLLECTOR = './collector';
/** Upstream's own program, at the version that go.mod names. */
const SUPERVISOR = 'github.com/open-telemetry/opentelemetry-collector-contrib/cmd/opampsupervisor';

interface InteropBinaries {
  collector: string;
  supervisor: string;
}

/**
 * Builds into `bin`, and returns absolute paths. The first build downloads modules and takes
 * minutes; Go skips the work when nothing has changed. With `collectorVersion`, the collector is a
 * separate file that reports that version.
 */
export async function buildInteropBinaries(collectorVersion?: string): Promise<InteropBinaries> {
  const collector = collectorVersion
    ? await build(COLLECTOR, `collector-${collectorVersion}`, `-X main.version=${collectorVersion}`)
    : await build(COLLECTOR, 'collector');
  return { collector, supervisor: await build(SUPERVISOR, 'opampsupervisor') };
}

export function buildCollectorWithout(exporter: string, version: string): Promise<string> {
  const flags = `-X main.version=${version} -X main.withoutExporter=${exporter}`;
  return build(COLLECTOR, `collector-${version}-without-${exporter}`, flags);
}

async function build(program: string, name: string, linkerFlags = ''): Promise<string> {
  const output = join(moduleDirectory, 'bin', process.platform === 'win32' ? `${name}.exe` : name);
  const args = ['build', '-buildvcs=false', `-ldflags=-s -w ${linkerFlags}`, '-o', output];
  try {
    await promisify(execFile)('go', [...args, program], { cwd: moduleDirectory });
  } catch (cause) {
    const { code, stderr } = cause as { code?: string; stderr?: string };
    const message =
      code === 'ENOENT'
        ? 'The interoperability tests need Go, and "go" is not on PATH. Install Go 1.26 or later.'
        : `Go could not build ${name}. Run "go build ${program}" in test/interop.\n${stderr}`;
    throw new Error(message, { cause });
  }
  return output;
}
