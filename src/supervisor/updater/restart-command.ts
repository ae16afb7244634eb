import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findOnPath, isExecutable } from '../../system/tools.js';
import { invalid } from '../../domain/errors.js';
import { describeExit, lastWords, quoting } from '../process/last-words.js';
import type { UpdaterSettings } from './settings.js';

const OUTPUT_FILE = 'restart.log';
const QUOTED = /"([^"]*)"|'([^']*)'/g;
const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;
/** What only a shell would understand, and a quote that is never closed. */
const SHELL_SYNTAX = /[|&;<>$`"']/;

/** Splits at spaces, except inside quotes. A command that cannot work is refused at the start. */
export function parseRestartCommand(line: string): UpdaterSettings['restartCommand'] {
  if (SHELL_SYNTAX.test(line.replace(QUOTED, ''))) {
    const remedy = 'Give one program and its arguments, or put the rest in a script.';
    throw invalid('bad_restart_command', '--restart-command runs without a shell.', remedy);
  }
  const [name = '', ...args] = (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, '$1$2'));
  const program = name.includes('/') ? name : name && findOnPath(name, process.env);
  if (program && isExecutable(program)) return [program, ...args];
  const remedy = 'Give one such as "systemctl restart opampsupervisor".';
  throw invalid('bad_restart_command', `--restart-command names no program: "${name}".`, remedy);
}

export async function runRestartCommand(settings: UpdaterSettings): Promise<void> {
  const { restartCommand, stateDir, restartMs, env } = settings;
  const [program, ...args] = restartCommand;
  // A file and a session of its own, since what it starts may outlive both it and the updater.
  const path = join(stateDir, OUTPUT_FILE);
  const output = await open(path, 'w', 0o600);
  let fault: string;
  try {
    const child = spawn(program, args, {
      env,
      detached: true,
      stdio: ['ignore', output.fd, output.fd],
    });
    const timer = setTimeout(() => child.kill('SIGKILL'), restartMs);
    await once(child, 'exit').finally(() => clearTimeout(timer));
    if (child.exitCode === 0) return;
    fault = child.killed
      ? `did not end within ${restartMs / 1000}s (--restart-timeout)`
      : describeExit(child.exitCode, child.signalCode);
  } catch (error) {
    fault = `could not be run (${(error as NodeJS.ErrnoException).code})`;
  } finally {
    await output.close();
  }
  const words = lastWords(await readFile(path, 'utf8'), []);
  throw new Error(quoting(`The updater's --restart-command ${fault}`, words));
}
