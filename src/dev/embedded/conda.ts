import { join } from 'node:path';
import { messageOf } from '../../domain/errors.js';
import { cached, findCached } from './cache.js';
import { runLogged } from './child.js';
import type { Surroundings } from './service.js';
import { Absent } from './sources.js';
import { findOnPath, outputOf } from '../../system/tools.js';

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

interface CondaPackage {
  /** As conda takes it, such as `postgresql=18`. */
  spec: string;
  /** A program in the package that answers `--version`. */
  program: string;
}

/** Answers the `bin` folder of a conda-forge package, which is installed on first use. */
export async function condaBinFolder(
  { spec, program }: CondaPackage,
  surroundings: Surroundings,
): Promise<string> {
  const { env, say } = surroundings;
  const name = `conda-${spec.replaceAll('=', '-')}-${process.platform}-${process.arch}`;
  const binOf = (folder: string): string => join(folder, 'env', 'bin');

  const earlier = await findCached(name, surroundings);
  if (earlier !== null) return binOf(earlier);

  const failures: string[] = [];
  for (const installer of INSTALLERS) {
    const file = findOnPath(installer, env);
    if (file === undefined) continue;
    try {
      const installed = await cached(name, surroundings, async (folder, logFile) => {
        say(`fetching ${spec} from conda-forge with ${installer}, once`);
        const create = ['create', '--yes', '--quiet', '--prefix', join(folder, 'env')];
        const args = [...create, '--override-channels', '-c', 'conda-forge', spec];
        await runLogged({ file, args, env }, logFile);
        await outputOf({ file: join(binOf(folder), program), args: ['--version'], env });
      });
      return binOf(installed);
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  if (failures.length === 0) throw new Absent(`none of ${INSTALLERS.join(', ')} is on PATH`);
  throw new Error(failures.join('\n    '));
}
