import { join } from 'node:path';
import { condaBinFolder } from './conda.js';
import type { Surroundings } from './service.js';
import { Absent, type Source } from './sources.js';
import { downloadTemporal } from './temporal-download.js';
import { findOnPath, outputOf } from '../../system/tools.js';

export interface TemporalBinary {
  file: string;
  source: string;
}

// Older servers lack the workflow summaries that Tidegate sets.
const OLDEST_MINOR = 26;
const CONDA_PACKAGE = { spec: 'temporalio-cli', program: 'temporal' };

/** The places to get Temporal's CLI from. It holds the development server. */
export function temporalSources(surroundings: Surroundings): Source<TemporalBinary>[] {
  const { env } = surroundings;
  return [
    {
      name: 'installed binaries',
      open: async () => {
        const file = findOnPath('temporal', env);
        if (file === undefined) throw new Absent('temporal is not on PATH');
        return inspect(file, `installed at ${file}`, env);
      },
    },
    {
      name: 'conda-forge',
      open: async () => {
        const folder = await condaBinFolder(CONDA_PACKAGE, surroundings);
        return inspect(join(folder, 'temporal'), 'from conda-forge', env);
      },
    },
    {
      name: "Temporal's download",
      open: async () => inspect(await downloadTemporal(surroundings), 'from its own download', env),
    },
  ];
}

async function inspect(
  file: string,
  origin: string,
  env: NodeJS.ProcessEnv,
): Promise<TemporalBinary> {
  // Some builds leave the CLI's own version unset, but all of them name the server's.
  const output = await outputOf({ file, args: ['--version'], env });
  const [, version, major, minor] = /server ((\d+)\.(\d+)[\w.-]*)/i.exec(output) ?? [];
  if (version === undefined) throw new Error(`${file} did not name its server version`);
  if (Number(major) === 1 && Number(minor) < OLDEST_MINOR) {
    throw new Error(`${file} has server ${version}, not 1.${OLDEST_MINOR} or later`);
  }
  return { file, source: `Temporal ${version} ${origin}` };
}
